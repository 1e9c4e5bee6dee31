//! Reading a review's body within the memory that all requests may hold together.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};

use super::limits::{
    JUDGED_AT_ONCE, MAX_BODY, MAX_JUDGED, MEDIUM_BODIES_AT_ONCE, MEDIUM_BODY, SMALL_BODY,
};
use super::rejection::Rejection;

/// How long the rest of a rejected body is read and dropped.
const LINGER: Duration = Duration::from_secs(5);

/// The memory for reviews that are not small, in bytes.
pub struct Budget {
    medium_bodies: Arc<Semaphore>,
    large_bodies: Arc<Semaphore>,
    parsed: Arc<Semaphore>,
}

/// A large review's part of the [`Budget`], given back on drop.
pub struct Share {
    _body: OwnedSemaphorePermit,
    _parsed: OwnedSemaphorePermit,
}

impl Budget {
    pub fn new() -> Self {
        Self {
            medium_bodies: Semaphore::new(MEDIUM_BODIES_AT_ONCE).into(),
            large_bodies: Semaphore::new(MAX_BODY).into(),
            parsed: Semaphore::new(JUDGED_AT_ONCE).into(),
        }
    }

    /// Reads the whole body. A review that is not small comes with its share of the budget.
    pub async fn read(
        &self,
        mut body: Body,
        deadline: Instant,
    ) -> Result<(Bytes, Option<Share>), Rejection> {
        let read = self.read_from(&mut body, deadline).await;
        if matches!(read, Err(Rejection::TooLong | Rejection::Busy)) {
            // Closing a socket with unread input resets it, and the client would not see why.
            tokio::spawn(timeout(LINGER, async move {
                while let Some(Ok(_)) = body.frame().await {}
            }));
        }
        read
    }

    async fn read_from(
        &self,
        body: &mut Body,
        deadline: Instant,
    ) -> Result<(Bytes, Option<Share>), Rejection> {
        let length = match body.size_hint().exact() {
            Some(declared) => usize::try_from(declared).unwrap_or(usize::MAX),
            None => MAX_BODY,
        };
        if length > MAX_BODY {
            return Err(Rejection::TooLong);
        }

        // A declared length reserves nothing until the client has shown that it is sending.
        let mut bytes = Vec::new();
        while bytes.len() <= SMALL_BODY {
            match next_chunk(body, deadline).await? {
                Some(whole) if whole.len() == length && length <= SMALL_BODY => {
                    return Ok((whole, None));
                }
                Some(chunk) => bytes.extend_from_slice(&chunk),
                None => return Ok((bytes.into(), None)),
            }
        }

        let queue = if length <= MEDIUM_BODY {
            &self.medium_bodies
        } else {
            &self.large_bodies
        };
        let for_body = reserve(queue, length, deadline).await?;
        bytes.reserve_exact(length - bytes.len());
        while let Some(chunk) = next_chunk(body, deadline).await? {
            if bytes.len() + chunk.len() > length {
                return Err(Rejection::TooLong);
            }
            bytes.extend_from_slice(&chunk);
        }

        let (size, bytes) = tokio::task::spawn_blocking(|| (memory_to_judge(&bytes), bytes))
            .await
            .map_err(|_| Rejection::Panic)?;
        if size > MAX_JUDGED {
            return Err(Rejection::TooManyValues);
        }
        let for_parsed = reserve(&self.parsed, size.min(JUDGED_AT_ONCE), deadline).await?;
        Ok((
            bytes.into(),
            Some(Share {
                _body: for_body,
                _parsed: for_parsed,
            }),
        ))
    }
}

async fn next_chunk(body: &mut Body, deadline: Instant) -> Result<Option<Bytes>, Rejection> {
    match timeout_at(deadline, body.frame()).await {
        Ok(Some(Ok(frame))) => Ok(Some(frame.into_data().unwrap_or_default())),
        Ok(Some(Err(error))) => Err(Rejection::Malformed(format!("the body broke off: {error}"))),
        Ok(None) => Ok(None),
        Err(_) => Err(Rejection::SlowClient),
    }
}

/// Waits for memory, for at most half the time left: the rest is needed to read and judge.
async fn reserve(
    pool: &Arc<Semaphore>,
    bytes: usize,
    deadline: Instant,
) -> Result<OwnedSemaphorePermit, Rejection> {
    let bytes = u32::try_from(bytes).map_err(|_| Rejection::TooLong)?;
    let patience = deadline.saturating_duration_since(Instant::now()) / 2;
    match timeout(patience, pool.clone().acquire_many_owned(bytes)).await {
        Ok(Ok(permit)) => Ok(permit),
        _ => Err(Rejection::Busy),
    }
}

/// Its length alone says little: the eight bytes `{"a":0},` become a B-tree node of 640. And a
/// changed value is also held by the difference, and by the topology before and after its patches.
fn memory_to_judge(json: &[u8]) -> usize {
    const COPIES: usize = 4;
    const OBJECT: usize = 640 * COPIES;
    const ARRAY: usize = 128 * COPIES;
    const VALUE: usize = 64 * COPIES;
    let (mut size, mut in_string, mut at) = (json.len(), false, 0);
    while at < json.len() {
        match (json[at], in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => at += 1,
            (b'{', false) if json.get(at + 1) != Some(&b'}') => size += OBJECT,
            (b'[', false) => size += ARRAY,
            (b',' | b':', false) => size += VALUE,
            _ => {}
        }
        at += 1;
    }
    size
}

#[cfg(test)]
mod tests {
    use futures::stream::{self, StreamExt};

    use super::*;

    fn text(length: usize) -> Body {
        Body::from(vec![b' '; length])
    }

    fn chunked(mebibytes: usize) -> impl futures::Stream<Item = std::io::Result<Bytes>> {
        stream::repeat(Bytes::from(vec![b' '; 1 << 20]))
            .take(mebibytes)
            .map(Ok)
    }

    async fn read(
        budget: &Budget,
        body: Body,
        seconds: f32,
    ) -> Result<(usize, Option<Share>), Rejection> {
        let (bytes, share) = budget
            .read(body, Instant::now() + Duration::from_secs_f32(seconds))
            .await?;
        Ok((bytes.len(), share))
    }

    #[tokio::test]
    async fn the_largest_review_holds_up_only_other_large_ones() {
        let budget = Budget::new();
        let largest = read(&budget, text(MAX_BODY), 60.0).await.unwrap();
        assert_eq!(
            read(&budget, text(MEDIUM_BODY + 1), 0.1).await.err(),
            Some(Rejection::Busy)
        );
        assert!(matches!(
            read(&budget, text(MEDIUM_BODY), 60.0).await,
            Ok((MEDIUM_BODY, Some(_)))
        ));
        assert!(matches!(
            read(&budget, text(SMALL_BODY), 60.0).await,
            Ok((SMALL_BODY, None))
        ));
        drop(largest);
        assert!(read(&budget, text(MEDIUM_BODY + 1), 60.0).await.is_ok());
    }

    #[tokio::test]
    async fn a_body_over_the_limit_is_rejected_with_or_without_a_declared_length() {
        for body in [text(MAX_BODY + 1), Body::from_stream(chunked(33))] {
            assert_eq!(
                read(&Budget::new(), body, 60.0).await.err(),
                Some(Rejection::TooLong)
            );
        }
    }

    #[tokio::test]
    async fn a_body_that_stops_arriving_is_rejected_at_the_deadline() {
        let body = Body::from_stream(chunked(1).chain(stream::pending()));
        assert_eq!(
            read(&Budget::new(), body, 0.1).await.err(),
            Some(Rejection::SlowClient)
        );
    }

    #[tokio::test]
    async fn many_small_objects_count_against_memory_and_the_same_text_in_a_string_does_not() {
        let objects = r#"{"a":0},"#.repeat(200_000);
        let as_list = Body::from(format!("[{objects}0]"));
        let as_string = Body::from(serde_json::to_string(&objects).unwrap());
        assert_eq!(
            read(&Budget::new(), as_list, 60.0).await.err(),
            Some(Rejection::TooManyValues)
        );
        assert!(read(&Budget::new(), as_string, 60.0).await.is_ok());
    }
}
