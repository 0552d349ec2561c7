//! Secrets that show by their form alone: vendors' keys, logins in URLs and commands, private
//! keys, e-mail addresses and phone numbers.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::super::class::Class;
use super::super::heuristics::{is_generated, is_password};
use super::super::rules::{Compiled, own_regex};
use super::super::summary::Reason;
use super::super::views::Base64;
use super::Site;

/// The top-level domains of countries, but for those that end the names of files, such as `py`.
const COUNTRY_DOMAINS: &str = "ac ad ae af ag ai al am ao ar at au az ba bd be bg bh bj bn bo br bt \
    bw by bz ca cc cd cg ch ci cl cm cn co cr cu cv cx cy cz de dj dk do dz ec ee eg es et eu fi fj \
    fm fo fr ga ge gg gh gi gl gr gt hk hn hr ht hu id ie il im in io iq ir is it je jm jo jp ke kg \
    kh kr kw ky kz la lb li lk lt lu lv ly ma mc me mg mk mm mn mo mt mu mv mw mx my mz na nc ng ni \
    nl no np nu nz om pa pe pg ph pk pl pm pr ps pt pw qa re ro rs ru rw sa sc sd se sg si sk sn st \
    su sv sy th tj tk tm tn to tr tt tv tw tz ua ug uk us uy uz vc ve vn ws ye za zm zw";
/// The generic ones that people have addresses in, and those reserved for examples and networks.
const GENERIC_DOMAINS: &str = "com org net edu gov mil int info biz name pro mobi asia aero coop \
    museum cat jobs travel app dev xyz tech online site store shop cloud email mail live life work \
    top vip club wang ltd group company agency digital studio design media news blog space systems \
    solutions services software network consulting capital ventures finance bank law legal health \
    academy school university social team tools world zone global one page link art games inc llc \
    london berlin nyc paris tokyo eus gal scot example test invalid local internal corp lan";
/// Accounts that are no person's mailbox, and the stand-ins of examples.
const NO_MAILBOXES: [&str; 9] =
    ["git", "hg", "noreply", "no-reply", "ec2-user", "example", "you", "your-email", "your_email"];
/// SSH names its algorithms like addresses.
const NO_MAIL_DOMAINS: [&str; 2] = ["openssh.com", "libssh.org"];

/// A pattern whose first group that matches is a secret, if it passes a test.
struct Detector {
    name: &'static str,
    regex: Regex,
    class: Class,
    test: fn(&[u8], Range<usize>) -> bool,
}

static DETECTORS: LazyLock<Vec<Detector>> = LazyLock::new(|| {
    let credential = |name, pattern, test| Detector {
        name,
        regex: own_regex(pattern),
        class: Class::Credential,
        test,
    };
    let phone = |pattern, test| Detector {
        class: Class::Identity,
        ..credential("a phone number", pattern, test)
    };
    let chosen: fn(&[u8], Range<usize>) -> bool = |text, value| is_password(&text[value]);
    vec![
        credential(
            "a URL's password",
            r#"://[^\s/:@"<>?#]*:([^\s/"'<>]+)@[\w\[]"#,
            is_url_password,
        ),
        credential("a URL's token", r#"://([\w.~-]{16,})(?::[\w-]*)?@"#, |text, value| {
            is_generated(&text[value])
        }),
        credential("a database's password", r#"\w:([^\s:"'<>]+)@tcp\("#, chosen),
        credential("a bearer token", r"(?i:bearer) +([\w.~+/|:-]*[\w=-]=?)", |text, value| {
            is_generated(&text[value.clone()])
                || is_password(&text[value.clone()]) && value.len() >= 12
        }),
        credential("a login in base64", r"Basic +([\w+/]{8,}=*)", |text, value| {
            basic_password(&text[value]).is_some()
        }),
        credential(
            "a command's password",
            r#"(?:curl|http|wget)\b[^\n]{0,200}? (?:-u|--user|-a)[ =]?["']?[^\s:"']*:([^\s"']+)"#,
            chosen,
        ),
        credential(
            "a command's password",
            r#"(?:mysql|mariadb|mongo|sshpass|login|redis-cli|sqlcmd)[^\n]{0,200}? -[paP] ?["']?([^\s"':]+)(?:[\s"']|$)"#,
            chosen,
        ),
        credential("a netrc's password", r"\blogin[ \t]+\S+\s+password[ \t]+([^\s\x22]+)", chosen),
        credential(
            "a database's password",
            r"(?i:identified by|with password) +'([^'\s]+)'",
            chosen,
        ),
        credential(
            "a session's id",
            r"\b(?:(?i:phpsessid|jsessionid)|sessionid|connect\.sid|_\w+_session)=([\w.:+/-]+)",
            |text, value| is_generated(&text[value]),
        ),
        phone(r"(\+[1-9](?:[ ()-]{0,2}[0-9]){9,14})\b", is_international_number),
        phone(r"(\([2-9][0-9]{2}\) ?[2-9][0-9]{2}-[0-9]{4})\b", |_, _| true),
        // Eleven digits are as often a size or a time.
        phone(
            r"(?i:\b(?:phone|mobile|tel|call)\b|手机|电话|联系|号码)[^0-9\n]{0,24}(1[3-9][0-9]{9})\b",
            |_, _| true,
        ),
    ]
});

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| own_regex(r"\w[\w.+-]*@[A-Za-z0-9][A-Za-z0-9.-]*\.[A-Za-z]{2,}"));
static BASE64_LINE: LazyLock<Regex> = LazyLock::new(|| own_regex("[A-Za-z0-9+/]{4,}=*"));

/// Adds the sites in `text`, which has no escapes left.
pub(in super::super) fn find(rules: &Compiled, text: &[u8], found: &mut Vec<Site>) {
    let mut add = |value, class, name: &str| {
        found.push(Site { value, class, reason: Reason::Pattern(name.into()) });
    };
    for pattern in &rules.patterns {
        for captures in pattern.regex.captures_iter(text) {
            for group in captures.iter().skip(usize::from(captures.len() > 1)).flatten() {
                add(group.range(), pattern.class, &pattern.name);
            }
        }
    }
    for key in keys(rules, text) {
        add(key, Class::Credential, "an API key");
    }
    for line in private_keys(text) {
        add(line, Class::Credential, "a line of a private key");
    }
    for detector in DETECTORS.iter() {
        let values = detector.regex.captures_iter(text).filter_map(|captures| captures.get(1));
        for value in values.filter(|value| (detector.test)(text, value.range())) {
            add(value.range(), detector.class, detector.name);
        }
    }
    let addresses = ADDRESS.find_iter(text).filter_map(|found| address(text, found.range()));
    found.extend(addresses.map(|value| Site {
        value,
        class: Class::Identity,
        reason: Reason::Address,
    }));
}

/// The password in the base64 of `user:password`.
pub(in super::super) fn basic_password(encoded: &[u8]) -> Option<Vec<u8>> {
    let length = encoded.iter().take_while(|&&byte| byte != b'=').count();
    let login = String::from_utf8(Base64::decode(encoded, 0..length)?.bytes).ok()?;
    let (user, password) = login.split_once(':').filter(|_| !login.contains(char::is_control))?;
    // Stripe and others take the key as the user, with no password.
    Some(if password.is_empty() { user } else { password }.into())
}

fn keys(rules: &Compiled, text: &[u8]) -> Vec<Range<usize>> {
    /// A key's prefix that follows this much base64 is only a coincidence.
    const BLOB: usize = 40;
    let in_blob = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
    let mut keys = Vec::new();
    for found in rules.keys.find_iter(text) {
        let before = &text[found.start().saturating_sub(BLOB)..found.start()];
        let is_in_word =
            before.last().is_some_and(|&b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
        let is_in_blob = before.len() == BLOB && before.iter().all(in_blob) && is_generated(before);
        let goes_on = text.get(found.end()).is_some_and(u8::is_ascii_alphanumeric);
        if !(is_in_word || is_in_blob || goes_on) && is_generated(found.as_bytes()) {
            keys.push(found.range());
        }
    }
    keys
}

/// The lines of each private key. Quotes, line numbers and indentation may lie between them.
fn private_keys(text: &[u8]) -> Vec<Range<usize>> {
    const LONGEST_GAP: usize = 160;
    let mut lines = Vec::new();
    for heading in memmem::find_iter(text, b"-----BEGIN ") {
        let mut dashes =
            memmem::find_iter(&text[heading + 5..], b"-----").map(|at| heading + 5 + at);
        let Some(title_end) = dashes.next() else { break };
        if memmem::find(&text[heading..title_end], b"PRIVATE KEY").is_none() {
            continue;
        }
        let body = &text[..dashes.next().unwrap_or(text.len())];
        let mut last_end = title_end;
        let mut at = title_end;
        while let Some(line) = BASE64_LINE.find_at(body, at) {
            if line.start() > last_end + LONGEST_GAP {
                break;
            }
            at = line.end();
            let is_last = last_end > title_end && body[at..].trim_ascii_start().is_empty();
            if line.len() >= 40 || is_last || line.len() >= 16 && is_generated(line.as_bytes()) {
                lines.push(line.range());
                last_end = at;
            }
        }
    }
    lines
}

fn is_url_password(text: &[u8], value: Range<usize>) -> bool {
    let password = &text[value.clone()];
    let user = text[..value.start - 1].rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    // In `//host:8080?to=ada@example.org`, the colon leads to a port.
    let digits = password.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_port = digits > 0 && password.get(digits).is_some_and(|byte| b"?#,".contains(byte));
    is_password(password) && password != user && !is_port
}

fn is_international_number(text: &[u8], value: Range<usize>) -> bool {
    let before = text[..value.start].last();
    let number = &text[value.clone()];
    let is_sum = before.is_some_and(|b| b.is_ascii_alphanumeric() || b")]./+-".contains(b));
    let is_decimal = matches!(text[value.end..], [b'.' | b':', b'0'..=b'9', ..]);
    // A line that a diff adds may start with a date, or with a number of its own.
    let is_date = matches!(number, [b'+', b'1' | b'2', _, _, _, b'-', b'0' | b'1', _, b'-', ..]);
    let digits = number.iter().filter(|byte| byte.is_ascii_digit()).count();
    let has_length =
        if number[1] == b'1' { digits == 11 } else { digits >= 11 || number.contains(&b' ') };
    let brackets = |bracket| number.iter().filter(|&&byte| byte == bracket).count();
    !(is_sum || is_decimal || is_date) && has_length && brackets(b'(') == brackets(b')')
}

/// Whether what stands before an `@` may be someone's mailbox.
pub(super) fn is_mailbox(name: &[u8]) -> bool {
    !NO_MAILBOXES.iter().any(|other| name.eq_ignore_ascii_case(other.as_bytes()))
}

/// The e-mail address that `found` starts with, if it is one. `q@k.T` and `logo@2x.png` are not.
fn address(text: &[u8], found: Range<usize>) -> Option<Range<usize>> {
    let spelled = str::from_utf8(&text[found.clone()]).ok().filter(|text| text.len() <= 254)?;
    let (mailbox, mut domain) = spelled.split_once('@')?;
    let is_domain = |domain: &str| {
        let Some((name, top)) = domain.rsplit_once('.') else { return false };
        let mut known = COUNTRY_DOMAINS.split(' ').chain(GENERIC_DOMAINS.split(' '));
        known.any(|one| one.eq_ignore_ascii_case(top)) && !["self", "this"].contains(&name)
    };
    // A sentence may follow with no space, and a file may be named after an address.
    if !is_domain(domain) {
        domain =
            domain.rsplit_once('.').map(|(start, _)| start).filter(|start| is_domain(start))?;
    }
    let end = found.start + mailbox.len() + 1 + domain.len();
    let is_code = matches!(text[end..], [b'(' | b'_' | b'0'..=b'9', ..] | [b':', b'/' | b'~', ..]);

    let before = &text[found.start.saturating_sub(256)..found.start];
    let ends_authority = |byte: &u8| *byte <= b' ' || b"\"'<>?,".contains(byte);
    let word = before.rsplit(ends_authority).next().unwrap_or_default();
    let in_authority =
        memmem::rfind(word, b"://").is_some_and(|at| !word[at + 3..].contains(&b'/'));
    // `smtp://ada@example.org:password@host` logs in with an address.
    let mut rest = text[end..].iter().take(256).take_while(|&b| !ends_authority(b) && *b != b'/');
    let is_login_to_host = in_authority && !rest.any(|&byte| byte == b'@');

    let is_no_mailbox = !is_mailbox(mailbox.as_bytes()) || NO_MAIL_DOMAINS.contains(&domain);
    (!(is_code || is_login_to_host || is_no_mailbox)).then_some(found.start..end)
}
