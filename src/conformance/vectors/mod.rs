//! The `vectors` suite: fixed inputs, and outputs that were worked out by other means.

mod functions;

use futures_util::future::{BoxFuture, FutureExt, ready};
use serde::Deserialize;
use serde_json::Value;

use self::functions::{FUNCTIONS, Function};
use super::{Case, Catalogue, Error, Failure, Session, Suite, Target, Verdict, data};

pub struct Vectors {
    catalogue: Catalogue,
    vectors: Vec<(Function, Vector)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Vector {
    name: String,
    title: String,
    requirement: String,
    input: Value,
    output: Value,
}

impl Vectors {
    pub fn load() -> Result<Self, Error> {
        let mut cases = Vec::new();
        let mut vectors = Vec::new();
        for &(group, function) in FUNCTIONS {
            for vector in data::file(&format!("vectors/{group}.yaml"))?.parse::<Vec<Vector>>()? {
                cases.push(Case {
                    id: format!("vectors/{group}/{}", vector.name),
                    title: vector.title.clone(),
                    requirements: vec![vector.requirement.clone()],
                    ..Case::default()
                });
                vectors.push((function, vector));
            }
        }
        Ok(Self { catalogue: Catalogue::new("vectors", cases)?, vectors })
    }
}

impl Suite for Vectors {
    fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    fn open<'a>(
        &'a self,
        target: Option<&'a Target>,
    ) -> BoxFuture<'a, Result<Box<dyn Session + 'a>, Error>> {
        ready(match target {
            Some(target) => Err(target.invalid("the vectors suite takes no target")),
            None => Ok(Box::new(self) as Box<dyn Session>),
        })
        .boxed()
    }
}

impl Session for &Vectors {
    fn concurrency(&self) -> usize {
        1
    }

    fn run(&self, index: usize) -> BoxFuture<'_, Result<Verdict, Error>> {
        let (function, Vector { input, output, .. }) = &self.vectors[index];
        let result = match function(input) {
            Ok(actual) if actual == *output => Ok(()),
            Ok(actual) => Err(Failure::mismatch(
                format!("wrong output for {input}"),
                format!("{output:#}"),
                format!("{actual:#}"),
            )),
            Err(error) => Err(Failure::new(format!("no output for {input}: {error}"))),
        };
        ready(Ok(result.into())).boxed()
    }
}

#[cfg(test)]
mod tests {
    use super::{Session, Vectors, Verdict};

    #[tokio::test]
    async fn a_vector_fails_when_its_function_gives_another_output() {
        let mut suite = Vectors::load().unwrap();
        let right = std::mem::replace(&mut suite.vectors[0].1.output, "wrong".into());
        let verdict = (&suite).run(0).await.unwrap();
        let Verdict::Fail(failure) = verdict else { panic!("{verdict:?}") };
        assert_eq!(
            [failure.expected, failure.actual],
            [r#""wrong""#.to_owned(), right.to_string()]
        );
    }
}
