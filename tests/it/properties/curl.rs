//! No pasted text makes `login` panic, and any header survives each way that a browser quotes it.

use tabtape::app::account::{curl, paste};

pub fn holds(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for pasted in [text.to_string(), format!("curl {text}")] {
        for login in paste::parse(pasted.as_bytes()).unwrap_or_default() {
            assert!(!login.cookie.token().is_empty());
        }
    }

    // A header has no line breaks, but a body beside it may hold anything, even another command.
    let value = text.replace(char::is_control, "").trim().to_owned();
    let expected = [curl::Request {
        url: "https://web.tabbit.ai/?a=1&b=%20".into(),
        headers: vec![
            ("x-any".into(), value.clone()),
            ("cookie".into(), format!("token=t; a={value}")),
        ],
    }];
    for (quote, next_line) in [(bash as fn(&str) -> String, " \\\n  "), (cmd, " ^\r\n  ")] {
        let command = [
            format!("curl {}", quote(&expected[0].url)),
            format!("-H {}", quote(&format!("x-any: {value}"))),
            format!("--data-raw {}", quote(&text)),
            format!("-b {}", quote(&expected[0].headers[1].1)),
        ]
        .join(next_line);
        assert_eq!(curl::parse(&command).unwrap(), expected, "{command}");
    }
}

fn bash(text: &str) -> String {
    let is_awkward = |it: char| it.is_control() || "'!".contains(it);
    if !text.contains(is_awkward) {
        return format!("'{text}'");
    }
    let escape = |it: char| match it {
        '\\' | '\'' => format!("\\{it}"),
        '\n' => r"\n".into(),
        _ if is_awkward(it) => format!("\\u{:04x}", u32::from(it)),
        _ => it.into(),
    };
    format!("$'{}'", text.chars().map(escape).collect::<String>())
}

fn cmd(text: &str) -> String {
    let escape = |it: char| match it {
        '\\' | '"' => format!("^\\^{it}"),
        '\n' | '\r' => "^\n\n".into(),
        _ if it.is_ascii_alphanumeric()
            || it.is_whitespace()
            || "_-:=+~'/.,?;()*`".contains(it) =>
        {
            it.into()
        }
        _ => format!("^{it}"),
    };
    format!("^\"{}^\"", text.chars().map(escape).collect::<String>())
}
