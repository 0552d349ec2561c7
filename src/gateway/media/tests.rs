//! Which of a conversation's files are attached, and the limits on them.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;

use super::{Attachments, Fetcher, has_urls, load};
use crate::gateway::conversation::{Conversation, Media, MediaSource, Message, Part, Role};
use crate::gateway::error::Error;
use crate::gateway::memory::Memory;
use crate::model::Category;

fn image(bytes: Bytes) -> Part {
    let source = MediaSource::Inline { content_type: "image/png".into(), bytes };
    Part::Media(Media { category: Category::Image, name: None, source })
}

fn images(role: Role, count: usize) -> Arc<Message> {
    Message::new(role, Vec::from_iter((0..count).map(|_| image("dot".into()))))
}

async fn attach(messages: Vec<Arc<Message>>) -> Result<Attachments, Error> {
    let conversation = Conversation { messages, ..Conversation::default() };
    let model = serde_json::from_str(r#"{"display_name": "Default"}"#).unwrap();
    let fetcher = Fetcher { allows: |_| false, ..Fetcher::default() };
    load(&conversation, 0, &model, &fetcher, &mut Memory::new(0).reservation()).await
}

#[test]
fn only_a_conversation_with_a_link_has_to_wait_for_a_download() {
    let source = MediaSource::Url("https://files.invalid/a.png".parse().unwrap());
    let link = Part::Media(Media { category: Category::Image, name: None, source });
    for (part, waits) in [(link, true), (image("dot".into()), false)] {
        let messages = vec![Message::new(Role::User, vec![part])];
        assert_eq!(has_urls(&Conversation { messages, ..Conversation::default() }), waits);
    }
}

#[tokio::test]
async fn a_request_may_have_256_files() {
    assert_eq!(attach(vec![images(Role::User, 256)]).await.unwrap().files.len(), 256);
    let refusal = attach(vec![images(Role::User, 257)]).await.unwrap_err();
    assert_eq!(refusal.message, "prompt is too long: it has over the limit of 256 files");
}

#[tokio::test]
async fn its_files_may_have_64_mib_in_all() {
    let message = |sizes: &[usize]| {
        let parts = sizes.iter().map(|size| image(vec![0; *size].into()));
        Message::new(Role::User, parts.collect())
    };
    let full = message(&[16 << 20; 4]);
    assert_eq!(attach(vec![full.clone()]).await.unwrap().files.len(), 4);
    let refusal = attach(vec![full, message(&[1])]).await.unwrap_err();
    assert_eq!(
        refusal.message,
        "prompt is too long: its files are over the limit of 67108864 bytes"
    );
}

#[tokio::test]
async fn a_bad_file_is_refused_unless_a_tool_returned_it() {
    let empty_image = |role| vec![Message::new(role, vec![image(Bytes::new())])];
    let refusal = attach(empty_image(Role::User)).await.unwrap_err();
    assert_eq!(refusal.message, "image-1.png cannot be attached: it is empty");

    let tool = Role::Tool { call_id: None, name: None, is_error: false };
    let attachments = attach(empty_image(tool)).await.unwrap();
    assert_eq!(attachments.omitted, HashMap::from([(1, "it is empty".into())]));
}

#[tokio::test]
async fn an_image_from_before_the_last_answer_is_sent_only_among_the_latest_eight() {
    // How many images are in the first question, its answer and the next question.
    for (counts, left_out) in
        [([8, 0, 0], &[][..]), ([9, 0, 0], &[1]), ([2, 0, 9], &[1, 2]), ([1, 1, 8], &[1])]
    {
        let roles = [Role::User, Role::Assistant, Role::User];
        let messages = roles.into_iter().zip(counts).map(|(role, count)| images(role, count));
        let mut omitted =
            Vec::from_iter(attach(messages.collect()).await.unwrap().omitted.into_keys());
        omitted.sort_unstable();
        assert_eq!(omitted, left_out, "{counts:?}");
    }
}
