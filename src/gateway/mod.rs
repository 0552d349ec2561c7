//! The gateway: OpenAI and Anthropic APIs over Tabbit.
