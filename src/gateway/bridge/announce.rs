//! Tells a reply that only announces its next step from a final answer.
//!
//! Continuing a finished reply spends quota and may do unwanted work, so the rule is narrow: the
//! reply is short, it ends on an intention to act, and nothing from there on addresses the user.

/// A longer reply has said something, whatever its last sentence is.
pub const MAX_ANNOUNCEMENT_BYTES: usize = 600;

// Each list is phrases between bars. English ones include the spaces that make them whole words.

/// These hand the next move to the user, put it off, or decline it.
const YIELDING: &str = " you | your | you'| please | once | unless | whenever | let me know| won't | can't | cannot \
    | not | from now on| future | next time| going forward| later | in mind| reply |你|您|请|换作|如果是我|建议|推荐|可以|即可|的话|如果需要|如需\
    |若|以后|今后|之后|下次|随时|告诉我|发给我|不动|不再|不能|无法|就不|先不|暂不|保持|到这里";

const INTENTIONS: &str = " i'll | i will | let me | let's | i'm going to | i am going to | i need to | i want to \
    | i should | i'm about to | time to | we'll | we need to | next step is to | while i ";
/// Words that may stand before the verb.
const FILLERS: &str =
    "now|next|first|then|also|just|quickly|go|ahead|and|so|ok|okay|alright|good|great|finally";
/// Intending one of these needs no tool.
const IDLE_VERBS: &str = "answer|ask|assume|avoid|be|break|clarify|consider|describe|end|explain|follow|give|hold|keep|know|leave\
    |mention|need|note|pause|point|recap|remember|report|say|show|skip|stand|stay|stick|stop|suggest|sum|summarise\
    |summarize|think|treat|wait|walk";
const HEADINGS: &str = " now for | on to | onto | next up";
/// With one of these, a sentence that opens like "Running …" is a statement.
const FINITE_VERBS: &str = " is | was | are | were | will | would | should | can | has | does | takes | makes | means \
    | works | fails | gives | shows | needs |ed the |ed it|s the |s it |s a |s them|thing |ed\n";

const CHINESE_INTENTIONS: &str = "我来|我先|我将|我去|我再|我把|我这就|我现在|我重新|我需要|我打算|我准备|我要|让我|讓我|马上|这就|正在|继续|得先";
/// These count at the start of a clause.
const CHINESE_OPENINGS: &str =
    "现在|先|开始|接着|接下来|下面|下一步|然后|最后|首先|再|准备|动手|顺手|改用";
/// These alone make a clause a small step about to be taken.
const CHINESE_STEPS: &str = "一下|看看|试试|一眼|再试|改用";
const CHINESE_VERBS: &str = "写|读|看|查|改|修|加|补|删|跑|建|装|搜|试|翻|抽|运行|执行|更新|打开|确认|验证|实现|替换|重构|处理|生成|编译|定位\
    |启动|重启|开始|合并|还原|清理|调整|复现|迁移|测|分析|提交|打包|配置|引入";
/// These make a clause a report or an explanation.
const CHINESE_REPORTS: &str = "已|了\n|了，|好了|完了|完成|完毕|就会|自动|时会|不会|都|支持|成功|正常|没有|解释|说明|总结|结论|更正|梳理";

pub fn announces_next_step(reply: &str) -> bool {
    let reply = reply.trim();
    let last_line = reply.rsplit('\n').next().unwrap_or_default().trim_start();
    // A list, a table, a quotation, code or a compacted history at the end is the answer itself.
    let is_prose = !last_line
        .starts_with(|first: char| first.is_ascii_digit() || "-|>".contains(first))
        && !["```", "* "].iter().any(|start| last_line.starts_with(start))
        && !last_line.ends_with("</summary>");
    if reply.len() > MAX_ANNOUNCEMENT_BYTES
        || !is_prose
        || reply.trim_end_matches('*').ends_with(['?', '？'])
    {
        return false;
    }
    let line =
        [". ", "! ", "? "].into_iter().fold(plain(last_line), |line, end| line.replace(end, "。"));
    let sentences = line
        .rsplit(['。', '！', '？'])
        .map(|sentence| sentence.trim_matches(|edge: char| !edge.is_alphanumeric()));
    let mut sentences =
        sentences.filter(|sentence| !sentence.is_empty()).map(|sentence| format!(" {sentence}\n"));
    let (last, before) =
        (sentences.next().unwrap_or_default(), sentences.next().unwrap_or_default());
    // A step may be followed by one sentence that looks ahead, but not by its result.
    let looks_ahead =
        has_any(&last, " may | might | should | that way | if | i'll |这样|如果|可能|应该");
    !yields(&last) && (is_step(&last) || looks_ahead && !yields(&before) && is_step(&before))
}

/// Lower case, with each quotation or code span reduced to one letter.
fn plain(line: &str) -> String {
    let parts = line.split(['`', '"', '“', '”', '「', '」']).step_by(2);
    Vec::from_iter(parts)
        .join("x")
        .to_lowercase()
        .replace('’', "'")
        .replace([',', '*', '—'], " ")
        .replace("请稍等", "")
}

fn yields(sentence: &str) -> bool {
    let sentence = sentence.replace('\n', " ");
    let on_a_condition = has_any(&sentence, " if you| if that would| if needed| if so ");
    on_a_condition || has_any(&sentence, YIELDING)
}

fn is_step(sentence: &str) -> bool {
    // "Let me explain: because …" has gone on to answer, so only what follows a colon counts.
    let clause = sentence.rsplit(['：', ':', ';', '；']).next().unwrap_or_default();
    in_english(&format!(" {clause}")) || in_chinese(clause.trim_start())
}

fn in_english(clause: &str) -> bool {
    let is_one_of = |word: &str, list: &str| list.split('|').any(|listed| listed == word);
    let verb =
        |text| str::split_whitespace(text).find(|word| !is_one_of(word, FILLERS)).unwrap_or("be");
    let after = |phrases: &'static str| {
        phrases.split('|').filter_map(|phrase| Some(verb(clause.split_once(phrase)?.1)))
    };
    let is_under_way = |word: &str| {
        word.ends_with("ing")
            && !has_any(word, "going|leaving|waiting|stopping|keeping|assuming|thing")
    };
    after(INTENTIONS).any(|verb| !is_one_of(verb, IDLE_VERBS))
        || after(" i'm | i am ").any(is_under_way)
        || (is_under_way(verb(clause))
            || HEADINGS
                .split('|')
                .any(|heading| clause.trim_start().starts_with(heading.trim_start())))
            && !has_any(clause, FINITE_VERBS)
}

fn in_chinese(sentence: &str) -> bool {
    let clauses = sentence
        .match_indices('，')
        .map(|(at, comma)| &sentence[at + comma.len()..])
        .chain([sentence]);
    let opens = |clause: &&str| {
        let first = clause.split('，').next().unwrap_or_default();
        CHINESE_OPENINGS.split('|').any(|opening| clause.starts_with(opening))
            || has_any(first, CHINESE_STEPS)
    };
    let intended = CHINESE_INTENTIONS
        .split('|')
        .filter_map(|intention| Some(&sentence[sentence.find(intention)?..]));
    // A verb followed by 了 is in the past.
    let is_past =
        |plan: &str| CHINESE_VERBS.split('|').any(|verb| plan.contains(&format!("{verb}了")));
    intended.chain(clauses.filter(opens)).any(|plan| {
        has_any(plan, CHINESE_VERBS) && !has_any(plan, CHINESE_REPORTS) && !is_past(plan)
    })
}

fn has_any(text: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| text.contains(phrase))
}
