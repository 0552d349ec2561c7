//! How a replay went, and whether that fails the test.

use std::fmt;

use super::{Miss, Unused};
use crate::text::count;

/// How many misses, and how many unused recordings, are shown. The rest are counted.
const MAX_SHOWN: usize = 10;

/// What fails a replay. By default a miss does, and a recording that was never asked for does not.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Expectations {
    pub allow_misses: bool,
    pub deny_unused: bool,
}

pub(crate) struct Summary {
    pub replayed: usize,
    pub missed: usize,
    /// The first of those that were missed.
    pub misses: Vec<Miss>,
    pub unused: Vec<Unused>,
}

impl Summary {
    pub fn meets(&self, expectations: Expectations) -> bool {
        let misses_fail = self.missed > 0 && !expectations.allow_misses;
        let unused_fail = !self.unused.is_empty() && expectations.deny_unused;
        !misses_fail && !unused_fail
    }

    fn write_misses(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A client that retries makes the same miss again.
        let mut shown: Vec<(&Miss, usize)> = Vec::new();
        for miss in &self.misses {
            if let Some((_, times)) = shown.iter_mut().find(|(earlier, _)| *earlier == miss) {
                *times += 1;
            } else if shown.len() < MAX_SHOWN {
                shown.push((miss, 1));
            }
        }
        let mut remaining = self.missed;
        for (miss, times) in shown {
            let repeats = if times > 1 { format!(" ({times} times)") } else { String::new() };
            writeln!(out, "miss{repeats}: {miss}")?;
            remaining -= times;
        }
        if remaining > 0 {
            writeln!(out, "miss: and {remaining} more")?;
        }
        Ok(())
    }
}

/// Whole lines, the last of which has the counts.
impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Unused { source, number, request, .. } in self.unused.iter().take(MAX_SHOWN) {
            writeln!(out, "unused: {source}, exchange {number}: {request}")?;
        }
        if self.unused.len() > MAX_SHOWN {
            writeln!(out, "unused: and {} more", self.unused.len() - MAX_SHOWN)?;
        }
        self.write_misses(out)?;
        writeln!(
            out,
            "tabtape: {} replayed, {} missed, {} unused",
            count(self.replayed, "request"),
            self.missed,
            count(self.unused.len(), "recording"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The summary of a replay with `count` different misses, and as many unused recordings.
    fn lines(count: usize) -> Vec<String> {
        let unused = |number| Unused { source: "a.yaml".into(), number, request: "GET /".into() };
        let summary = Summary {
            replayed: 0,
            missed: count,
            misses: (1..=count).map(|number| Miss::new(format!("request {number}"))).collect(),
            unused: (1..=count).map(unused).collect(),
        };
        summary.to_string().lines().map(String::from).collect()
    }

    #[test]
    fn ten_unused_recordings_and_ten_misses_are_shown_and_the_rest_counted() {
        assert_eq!(lines(10)[9..11], ["unused: a.yaml, exchange 10: GET /", "miss: request 1"]);
        let more = lines(12);
        assert_eq!(more[10], "unused: and 2 more");
        assert_eq!(
            more[20..],
            [
                "miss: request 10",
                "miss: and 2 more",
                "tabtape: 0 requests replayed, 12 missed, 12 recordings unused"
            ]
        );
    }
}
