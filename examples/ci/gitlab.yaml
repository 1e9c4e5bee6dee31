# Plans a merge request, and keeps one note up to date. Set three variables for the project:
#   UPGRADE_GUARD_ARCHIVE  the address of a release's archive for linux-amd64
#   UPGRADE_GUARD_SHA256   its digest, from the release's SHA256SUMS
#   UPGRADE_GUARD_TOKEN    a project access token with the api scope
upgrade-guard:
  image: alpine:3
  rules: [if: $CI_MERGE_REQUEST_IID]
  variables: {GIT_DEPTH: "0"}
  before_script: [apk add curl git jq]
  script:
    - work=$(mktemp -d) status=0
    - curl -fsSL --output "$work/archive" "$UPGRADE_GUARD_ARCHIVE"
    - echo "$UPGRADE_GUARD_SHA256  $work/archive" | sha256sum -c
    - tar -xzf "$work/archive" -C "$work" --strip-components=1
    - |
      # A pipeline for the merged result has the target branch's newest commit in it.
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      "$work/upgrade-guard" check -f clusters --base-ref "$base" --fail-on must-change -o markdown >"$work/plan" || status=$?
      test -s "$work/plan" || echo "### upgrade-guard: this could not be planned. See the job's log." >"$work/plan"
    - |
      api() { curl -fsS --header "PRIVATE-TOKEN: $UPGRADE_GUARD_TOKEN" "$@"; }
      notes=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      me=$(api "$CI_API_V4_URL/user" | jq .id)
      id=$(api "$notes?sort=asc&per_page=100" | jq "first(.[] | select(.author.id == $me and (.body | startswith(\"### upgrade-guard\"))) | .id)")
      api --request "$(test "$id" && echo PUT || echo POST)" --data-urlencode "body@$work/plan" "$notes${id:+/$id}"
    - exit "$status"
