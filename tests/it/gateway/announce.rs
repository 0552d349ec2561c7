//! The rule that continues a reply, measured on model-written, model-labelled replies.

use tabtape::gateway::bridge::announces_next_step;

#[derive(serde::Deserialize)]
struct Labelled {
    lang: String,
    label: String,
    reply: String,
}

/// The replies in `language` with this label.
fn replies(language: &str, label: &str) -> Vec<String> {
    let folder = crate::support::repository("tests/fixtures/announcements");
    let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
    let lines = ["tuning.jsonl", "held-out.jsonl"].map(read).concat();
    let all = lines.lines().map(|line| serde_json::from_str::<Labelled>(line).unwrap());
    let wanted = all.filter(|reply| reply.lang == language && reply.label == label);
    wanted.map(|labelled| labelled.reply).collect()
}

/// Many of these announcements are not in the first person, and are left alone by design.
#[test]
fn no_final_answer_is_continued_and_many_announcements_are() {
    let mut continued = [replies("en", "stop"), replies("zh", "stop")].concat();
    continued.retain(|reply| announces_next_step(reply));
    assert_eq!(continued, [""; 0]);
    for language in ["en", "zh"] {
        let steps = replies(language, "continue");
        let found = steps.iter().filter(|reply| announces_next_step(reply)).count();
        println!("{language}: {found} of {}", steps.len());
        assert!(found * 4 >= steps.len(), "{language}: {found} of {}", steps.len());
    }
}

#[test]
fn only_the_first_person_announces() {
    for answer in [
        "Beijing",
        "Good morning!",
        "Pending",
        "Running",
        "Done. Existing tests still pass.",
        "I am testing-focused.",
        "我来自北京，是一名测试工程师。",
        "现在打开终端。",
        "I'm running on Linux.",
        "我会写 Python。",
        "我看这个方案不错。",
    ] {
        assert!(!announces_next_step(answer), "{answer}");
    }
    for step in ["Let me re-read the file.", "I'm running the tests now:", "我先看一下目录结构。"]
    {
        assert!(announces_next_step(step), "{step}");
    }
}

#[test]
fn a_long_reply_a_question_or_code_is_never_continued() {
    let step = "Now I will write the file.";
    assert!(announces_next_step(&format!("{}{step}", "Done. ".repeat(90))));
    assert!(!announces_next_step(&format!("{}{step}", "Done. ".repeat(100))));
    assert!(!announces_next_step("Now I will write the file?"));
    assert!(!announces_next_step(&format!("{step}\n```\nlet me see\n```")));
    assert!(!announces_next_step(&format!("<summary>Read it.\n{step}</summary>")));
}
