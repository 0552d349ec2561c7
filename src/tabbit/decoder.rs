//! The decoder of whichever protocol a turn speaks.

use super::unknown::UnknownEvents;
use super::{Error, TurnEvent, v1, v3};
use crate::sse;

pub(super) enum Decoder {
    V1(v1::Decoder),
    V3(Box<v3::Decoder>),
}

impl Decoder {
    pub fn v3(&self) -> Option<&v3::Decoder> {
        match self {
            Self::V1(_) => None,
            Self::V3(decoder) => Some(decoder),
        }
    }

    pub fn handle(
        &mut self,
        event: sse::Event<&str>,
        sink: &mut impl FnMut(TurnEvent),
    ) -> Result<(), Error> {
        match self {
            Self::V1(decoder) => decoder.handle(event, sink),
            Self::V3(decoder) => decoder.handle(event, sink),
        }
    }

    pub fn is_complete(&self) -> bool {
        match self {
            Self::V1(decoder) => decoder.is_complete(),
            Self::V3(decoder) => decoder.is_complete(),
        }
    }

    pub fn unknown(&self) -> &UnknownEvents {
        match self {
            Self::V1(decoder) => &decoder.unknown,
            Self::V3(decoder) => &decoder.unknown,
        }
    }

    pub fn cut(&self) -> Error {
        match self {
            Self::V1(decoder) => decoder.cut(),
            Self::V3(decoder) => decoder.cut(),
        }
    }
}
