fn main() -> std::process::ExitCode {
    upgrade_guard::run()
}
