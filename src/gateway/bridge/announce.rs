//! Tells a reply that only announces its next step from a final answer.
//!
//! Continuing a finished reply spends quota and may do unwanted work, so the rule is narrow: the
//! reply is short, its last sentence states an intention to act, and nothing in it addresses the user.

/// A longer reply has said something, whatever its last sentence is.
pub const MAX_ANNOUNCEMENT_BYTES: usize = 600;

/// In the last sentence, each of these hands the next move to the user, or declines to act.
const YIELDING: &[&str] = &[
    " if ",
    " once ",
    " when ",
    " unless ",
    " after you",
    " whenever ",
    " you can",
    " you should",
    " you need",
    " you want",
    " you like",
    " you prefer",
    " please ",
    " let me know",
    " not ",
    "n't ",
    " from now on",
    " future ",
    " next time",
    " going forward",
    " later ",
    " in mind",
    "如果",
    "若",
    "需要的话",
    "的话",
    "等你",
    "等您",
    "请",
    "建议",
    "可以",
    "以后",
    "今后",
    "下次",
    "随时",
    "告诉我",
    "发给我",
    "不动",
    "不再",
    "不会",
    "不能",
    "无法",
    "就不",
    "先不",
    "确认后",
    "确认之后",
    "你",
    "您",
];

const INTENTIONS: &[&str] = &[
    " i'll ",
    " i will ",
    " let me ",
    " let's ",
    " i'm going to ",
    " i am going to ",
    " i need to ",
    " i want to ",
    " i'm about to ",
    " time to ",
    " we'll ",
    " i'm now ",
    " i am now ",
];
const VERBS: &[&str] = &[
    "add",
    "apply",
    "begin",
    "build",
    "change",
    "check",
    "clean",
    "clear",
    "commit",
    "compare",
    "confirm",
    "continue",
    "convert",
    "copy",
    "create",
    "debug",
    "delete",
    "dig",
    "double-check",
    "edit",
    "examine",
    "execute",
    "extract",
    "fetch",
    "find",
    "fix",
    "generate",
    "grep",
    "implement",
    "inspect",
    "install",
    "investigate",
    "list",
    "look",
    "make",
    "modify",
    "move",
    "open",
    "patch",
    "proceed",
    "pull",
    "read",
    "rebuild",
    "refactor",
    "register",
    "remove",
    "rename",
    "replace",
    "rerun",
    "restart",
    "retry",
    "revert",
    "review",
    "rewrite",
    "run",
    "save",
    "scan",
    "search",
    "see",
    "set",
    "start",
    "switch",
    "take",
    "test",
    "trace",
    "try",
    "update",
    "verify",
    "wire",
    "write",
];
/// Words that may stand between an intention and its verb.
const FILLERS: &[&str] = &[
    "now", "next", "first", "then", "also", "just", "quickly", "go", "ahead", "and", "ok", "okay",
];
/// A sentence that opens with "Running …" and has one of these is a statement, not a plan.
const FINITE_VERBS: &[&str] = &[
    " is ", " was ", " are ", " will ", " would ", " should ", " can ", " has ", "ed ", "s the ",
    "s it ", "s a ",
];

const CHINESE_INTENTIONS: &[&str] = &[
    "我来",
    "我先",
    "我将",
    "我去",
    "我再",
    "我这就",
    "我现在",
    "我重新",
    "我需要",
    "我查",
    "我看",
    "让我",
    "马上",
    "接下来",
    "下面",
    "正在",
    "继续",
];
const CHINESE_OPENINGS: &[&str] = &["现在", "先", "开始", "接着", "最后再", "首先"];
const CHINESE_VERBS: &[&str] = &[
    "写", "读", "看", "查", "改", "修", "加", "补", "删", "跑", "运行", "执行", "创建", "新建",
    "安装", "更新", "搜", "打开", "确认", "验证", "实现", "替换", "重构", "处理", "生成", "编译",
    "构建", "定位", "试", "启动", "重启", "开始",
];
/// These make a Chinese sentence a report or an explanation.
const CHINESE_REPORTS: &[&str] = &[
    "了", "已", "是", "会", "能", "都", "通过", "成功", "正常", "即可", "解释", "说明", "总结",
    "结论",
];

pub fn announces_next_step(reply: &str) -> bool {
    let reply = reply.trim().trim_end_matches(['*', '_']);
    if reply.len() > MAX_ANNOUNCEMENT_BYTES || reply.ends_with(['?', '？']) || reply.contains("```")
    {
        return false;
    }
    let sentence = last_sentence(reply);
    // "Let me explain: because …" has gone on to answer.
    let answered = [": ", "："]
        .iter()
        .any(|colon| sentence.split_once(colon).is_some_and(|(_, rest)| !rest.trim().is_empty()));
    let sentence =
        format!(" {} ", sentence.to_lowercase().replace('’', "'").replace([',', '*', '—'], " "));
    !answered
        && !has_any(&sentence, YIELDING)
        && (in_english(&sentence) || in_chinese(sentence.trim()))
}

fn last_sentence(reply: &str) -> &str {
    let reply = reply.trim_end_matches(['.', '。', '!', '！', '…', ':', '：']);
    let after = |end: &str| reply.rfind(end).map(|at| at + end.len());
    let start = [". ", "! ", "? ", "\n", "。", "！", "？"].into_iter().filter_map(after).max();
    &reply[start.unwrap_or(0)..]
}

fn in_english(sentence: &str) -> bool {
    let first_word = |text| {
        str::split_whitespace(text)
            .find(|word| !FILLERS.contains(word))
            .unwrap_or_default()
            .trim_start_matches("re-")
    };
    let is_gerund = |word: &str| {
        let stem = word.strip_suffix("ing");
        stem.is_some_and(|stem| {
            VERBS.iter().any(|verb| {
                verb.trim_end_matches('e') == stem
                    || stem.strip_prefix(verb).is_some_and(|doubled| verb.ends_with(doubled))
            })
        })
    };
    let intended = INTENTIONS
        .iter()
        .filter_map(|intention| sentence.split_once(intention))
        .map(|(_, rest)| first_word(rest));
    intended.into_iter().any(|word| VERBS.contains(&word) || is_gerund(word))
        || is_gerund(first_word(sentence)) && !has_any(sentence, FINITE_VERBS)
}

fn in_chinese(sentence: &str) -> bool {
    let clauses = sentence
        .match_indices('，')
        .map(|(at, comma)| &sentence[at + comma.len()..])
        .chain([sentence]);
    let opened =
        clauses.filter(|clause| CHINESE_OPENINGS.iter().any(|opening| clause.starts_with(opening)));
    let intended = CHINESE_INTENTIONS
        .iter()
        .filter_map(|intention| Some(&sentence[sentence.find(intention)?..]));
    intended
        .chain(opened)
        .any(|plan| has_any(plan, CHINESE_VERBS) && !has_any(plan, CHINESE_REPORTS))
}

fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}
