//! What the built-in rules hide and leave, in the envelope and in content, and what `keep` spares.

use serde_json::json;
use tabtape::cassette::{Ending, Exchange, Redactor, Rules};

use super::super::{cassette, reply, request, stream, text};

const KEY: &str = "Zq8Xk2Lp9Vw4Rt7Ym3Nb6Hc1Jd5Fg0Ks";

fn tool_result(content: &str) -> Exchange {
    let body = json!({"messages": [{"role": "tool", "content": content}]});
    Exchange::new(request("POST /chat", &[], body.to_string()), reply(&[], &[content]))
}

fn file(exchange: &Exchange) -> String {
    let Exchange { request, response, .. } = exchange;
    format!("{request:?} {:?} {}", response.headers, text(response.body()))
}

#[test]
fn a_plain_word_is_hidden_only_where_it_is_named() {
    let answer = r#"{"text":"Run cargo test with ollama, a dummy or EMPTY input","status":"deleted",
        "stop_token":"stop","finish_reason":"stop","type":"string"}"#;
    let schema = json!({"prompt": r#"Fill in {"password":"string"}"#}).to_string();
    for key in ["test", "ollama", "dummy", "EMPTY"] {
        let sent = request("POST /", &[("authorization", &format!("Bearer {key}"))], &schema);
        let answered = reply(&[("set-cookie", "PHPSESSID=deleted")], &[answer]);
        let redacted = Redactor::default().exchange(Exchange::new(sent, answered));
        assert_eq!([redacted.request.body.clone(), redacted.response.body()], [&schema, answer]);
        assert!(
            redacted.request.headers["authorization"].to_str().unwrap().starts_with("Bearer xx")
        );
        assert_eq!(redacted.response.headers["set-cookie"], "PHPSESSID=xxxxxx1");
    }
}

#[test]
fn a_name_alone_says_nothing_in_an_answer_or_a_call() {
    let call = json!({"name": "find", "arguments": r#"{"username":"alice","password":"secret"}"#});
    for body in [
        json!({"choices": [{"message": {"tool_calls": [{"function": call}]}}]}),
        json!({"choices": [{"message": {"content": r#"{"first_name":"Will"}"#}}]}),
        json!({"content": [{"type": "tool_use", "input": {"username": "alice", "user_id": "u-471100"}}]}),
        json!({"headphone": "WH-1000XM5", "sessions": ["Morning run in the park"], "signature": "f(x)"}),
        json!({"candidates": [{"chosen": [{"logProbability": -0.1, "token": "Hello"}], "text": "Hello"}]}),
        json!({"delta": {"type": "signature_delta", "signature": KEY}}),
        json!({"total_duration": 14_123_456_789_u64, "next_page_token": KEY, "token_id": KEY}),
        json!({"cookie": "https://cdn.example/emoji/cookie.png", "previous_token": KEY}),
        json!({"email": "noreply@github.com", "in_reply_to_user_id": 4_711_000}),
        json!({"uid": "rec_c6cd1b0dd7f0c818", "token": "next:L1T_0031227", "recaptchaKey": KEY}),
        json!([{"user_id": 4_711_000, "first_name": "Will"}]),
    ] {
        for answered in [
            reply(&[], &[body.to_string()]),
            stream(&[format!("data: {body}\n\n")], Ending::Finished),
        ] {
            let exchange = Exchange::new(request("GET /", &[], ""), answered);
            assert_eq!(*Redactor::default().exchange(exchange.clone()), exchange);
        }
    }
}

#[test]
fn a_signature_that_holds_the_organisations_id_stays() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let id = "3f2b8c1e-5a4d-4e6f-9b7a-1c2d3e4f5a6b";
    let signature = BASE64_STANDARD.encode([b"\x12\x8e\x14$", id.as_bytes(), b"\xfe\x80"].concat());
    let body = json!({"content": [{"type": "thinking", "signature": signature}]}).to_string();
    let answered = reply(&[("anthropic-organization-id", id)], &[&body]);
    let redacted = Redactor::default().exchange(Exchange::new(request("GET /", &[], ""), answered));
    assert_eq!(redacted.response.body(), body);
    assert_ne!(redacted.response.headers["anthropic-organization-id"], id);
}

#[test]
fn code_and_numbers_stay() {
    for content in [
        "scores = q@k.transpose(-2, -1) + x@self.w + a@b.to(device)",
        "git clone git@github.com:a/b.git; ssh -c aes128-gcm@openssh.com; npm i left-pad@1.3.0",
        "size 17179869184, 1e+1234567890123, at 10:00+0800",
        "+2027-01-02 10:00:00 started",
        "DATABASE_URL=postgres://postgres:postgres@db.example.com/app",
        "this.credentials=t.credentials||this.credentials||\"same-origin\",e.password=n.pw1",
        "u=\"?token=\"+encodeURIComponent(e.token)+\"&password=\"+f(x1)+\"&a\"",
        "password = get_password2(user)\nlogin(password=password1, api_key=os.environ[\"API_KEY\"])",
        "password: ${DB_PASSWORD}\napi_key: YOUR_API_KEY_HERE\nsecret: <your-secret-1>",
        "if(\"cookie\"==P(a,ac)){var b=P(a,U),c=nd(a)};d.cookie=zq+xk,Lp9=Vw4;e.cookie=t.xq9Zk.vw4Rt",
        "- **Secret Scanning** finds them. **Password: Mandatory**",
        "pub password: Option<String>, token: &'a str, PWD=/home/u1/app",
        "{\"password\": \"Enter your password\"} The password is required. Bearer authentication",
        "tokenizer_sha = \"9f86d081884c7d659a2feaa0c55ad015\"; pip install sk-learn-contrib-lightning",
    ] {
        let exchange = tool_result(content);
        let script =
            Exchange { response: reply(&[], &[format!("// a script\n{content}")]), ..exchange };
        assert_eq!(file(&Redactor::default().exchange(script.clone())), file(&script));
    }
}

#[test]
fn no_credential_stays_in_a_tools_output() {
    let named = [
        "API_TOKEN = \"§\"",
        "export DB_PASSWORD=\"§\"",
        "db:\n  password: §\n",
        "[default]\naws_secret_access_key = §\n",
        "client = Client(api_key=\"§\")",
        "curl -H 'x-api-key: §' localhost",
        "Cookie: theme=dark; sid=§\r\n",
        "Authorization: Token §",
        "STRIPE_KEY: str = '§'",
        "tool --access-token § run",
        "- name: DB_PASSWORD\n  value: §\n",
        "<input type=hidden name=\"csrf_token\" id=a value=\"§\">",
        "The API key is §.",
        "define('AUTH_KEY', '§');",
        "AccountName=a;AccountKey=§==;",
        r#"{"SecretString":"§"}"#,
        r#"{"code_verifier":"§"}"#,
        r#"{"device_code":"§"}"#,
        r#"[{"name":"x-api-key","value":"§"}]"#,
        "-----BEGIN PRIVATE KEY-----\n     2\t§§\n-----END PRIVATE KEY-----",
    ];
    let prefixed = ["hf_", "gsk_", "xai-", "github_pat_11AB3CD5E_", "xoxb-", "sk_live_", "ya29."];
    let prefixed = prefixed.map(|prefix| format!("see {prefix}§ there"));
    let chosen = [
        "password: §",
        "mysql -u root -p§ app",
        "curl -u ada:§ localhost",
        "redis://:§@cache:6379",
    ];
    let generated =
        named.into_iter().chain(prefixed.iter().map(String::as_str)).map(|form| (form, KEY));
    for (form, secret) in generated.chain(chosen.map(|form| (form, "Summer2027!"))) {
        let raw = tool_result(&form.replace('§', secret));
        assert_ne!(Redactor::default().findings(&raw), [], "{form}");
        let redacted = Redactor::default().exchange(raw);
        assert!(!file(&redacted).contains(&secret[..8]), "{form}");
        assert_eq!(Redactor::default().findings(&redacted), [], "{form}");
        serde_json::from_slice::<serde_json::Value>(&redacted.request.body).unwrap();
    }
}

#[test]
fn a_template_stays_but_a_password_that_starts_like_one_does_not() {
    let redacted = |value: &str| Redactor::default().text(&format!("password = \"{value}\""));
    for template in ["<Db-Pass1>", "{Db_Pass1}", "[Db-Pass1]", "%DB_PASS1%", "$DB_PASS1"] {
        assert!(redacted(template).contains(template), "{template}");
    }
    assert!(!redacted("$ummer!2027").contains("ummer"));
}

#[test]
fn a_login_to_a_host_is_no_address_but_an_address_may_be_a_login() {
    let login = "ssh://ada@example.org:2222/repository";
    assert_eq!(Redactor::default().text(login), login);
    let redacted = Redactor::default().text("smtp://ada@example.org:Summer2027@relay");
    assert!(!redacted.contains("ada@"), "{redacted}");
}

#[test]
fn the_short_last_line_of_a_private_key_is_hidden_too() {
    let block =
        |lines: &str| format!("-----BEGIN PRIVATE KEY-----\n{lines}\n-----END PRIVATE KEY-----");
    let redacted = Redactor::default().text(&block(&format!("{KEY}{KEY}\nQm9keTE=")));
    assert!(!redacted.contains("Qm9k"), "{redacted}");
    assert_eq!(Redactor::default().text(&block("omitted")), block("omitted"));
}

#[test]
fn a_bots_token_an_organisation_and_a_sensitive_header_are_hidden() {
    let mut sent = request(
        &format!("GET /bot123456789:AAH{KEY}/getMe"),
        &[
            ("openai-organization", "org-acme1"),
            ("x-goog-user-project", "acme"),
            ("x-own", "acme2"),
        ],
        "",
    );
    sent.headers.get_mut("x-own").unwrap().set_sensitive(true);
    let answered =
        reply(&[("anthropic-organization-id", "acme3"), ("openai-project", "acme4")], &[""]);
    let redacted = Redactor::default().exchange(Exchange::new(sent, answered));
    assert!(
        !file(&redacted).contains("acme") && !file(&redacted).contains(KEY),
        "{}",
        file(&redacted)
    );
    assert_eq!(redacted.request.headers["x-own"], "xxxx1");
}

#[test]
fn a_signed_header_is_hidden_whole_unless_each_value_is_a_placeholder() {
    let signed = |key: &str, signature: &str| {
        let header = format!("AWS4-HMAC-SHA256 Credential={key}/99999991, Signature={signature}");
        Exchange::new(request("GET /", &[("authorization", &header)], ""), reply(&[], &[""]))
    };
    let redacted = Redactor::default().exchange(signed(KEY, "5ig"));
    assert!(!file(&redacted).contains("Zq8") && !file(&redacted).contains("5ig"));
    assert_eq!(redacted.hidden[0].kind, tabtape::cassette::SecretKind::Signature);
    assert_eq!(Redactor::default().findings(&signed("xxxxxxxxxxxx", "0000000001")), []);
}

#[test]
fn keep_spares_personal_data_by_name_value_or_route_and_no_credential() {
    let sent = request(
        "POST /users/new",
        &[("authorization", "Bearer t0ken"), ("cookie", "a=c00kie"), ("x-api-key", "k3y")],
        json!({"email": "ada@example.org", "note": "bob@example.net", "password": "sesame"})
            .to_string(),
    );
    let traffic = cassette([(sent, reply(&[], &["Welcome, ada@example.org"]))]);
    for (keep, kept) in [
        ("", [false, false]),
        ("email", [true, false]),
        ("'*@example.net'", [false, true]),
        ("/users/*", [true, true]),
        ("/users", [false, false]),
        ("'*'", [true, true]),
        ("authorization, cookie, x-api-key", [false, false]),
    ] {
        let rules = Rules::from_yaml(format!("keep: [{keep}]").as_bytes()).unwrap();
        let redacted = Redactor::new(rules.clone()).cassette(traffic.clone());
        let file = file(&redacted.exchanges[0]);
        assert_eq!(["Welcome, ada@", "bob@"].map(|value| file.contains(value)), kept, "{keep}");
        assert!(
            !["t0ken", "c00kie", "k3y", "sesame"].iter().any(|secret| file.contains(secret)),
            "{keep}"
        );
        assert_eq!(Redactor::new(rules).findings(&redacted.exchanges[0]), []);
    }
}

#[test]
fn thousands_of_secrets_with_one_prefix_each_get_their_own_placeholder() {
    let secrets = Vec::from_iter(
        (0..1000).map(|number| format!("{KEY}{}", "7a".repeat(number % 200)) + &number.to_string()),
    );
    let named = json!({"rows": Vec::from_iter(secrets.iter().map(|key| json!({"api_key": key})))});
    let exchange =
        Exchange::new(request("POST /", &[], named.to_string()), reply(&[], &[secrets.join(" ")]));
    let body = text(Redactor::default().exchange(exchange).response.body());
    assert!(!body.contains("Zq8"));
    assert_eq!(std::collections::HashSet::<_>::from_iter(body.split(' ')).len(), secrets.len());
}
