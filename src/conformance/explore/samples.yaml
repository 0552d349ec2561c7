# The texts that break real code, by family. A family's `class` is a regular expression for further
# characters of its kind. A character that is no sample belongs to the first class that has it.

- name: spaces
  samples: [" ", "  ", "    ", "\t", "\t\t", " \t"]
- name: line breaks
  samples: ["\n", "\n\n", "\n\n\n", "\n\n\n\n", "\r", "\r\n", "\r\n\r\n", "\n\r", " \n", "\n    "]
- name: Unicode line breaks
  samples: ["\u2028", "\u2029", "\x85", "\x0b", "\x0c", "\x1c", "\x1e"]
- name: Unicode spaces
  class: '[\p{Zs}--\x20]'
  samples: ["\u00a0", "\u2003", "\u202f", "\u3000"]
- name: control characters
  class: '[\p{Cc}--\s]'
  samples: ["\0", "\x01", "\x08", "\x1a", "\x1b", "\x1b[31m", "\x1b[0m", "\x7f", "\x9f"]
- name: invisible characters
  class: '[\p{Cf}\p{Variation_Selector}]'
  samples: ["\ufeff", "\u200b", "\u200c", "\u200d", "\u200f", "\u202e", "\u2060", "\u00ad", "\ufe0f"]
- name: unassigned characters
  class: '[\p{Co}\p{Noncharacter_Code_Point}]'
  samples: ["\ufffd", "\ufffc", "\ufffe", "\uffff", "\ue000", "\ue200", "\ud7ff", "\U0010ffff"]
- name: characters that normalise
  class: '\p{M}'
  samples: ["e\u0301", "\u212b", "\u2126", "\u1112\u1161\u11ab", "\uf900", "ﬁ", "Ａ", "，", "²", "…"]
- name: characters past U+FFFF
  class: '[\x{1F300}-\x{1F64F}\x{20000}-\x{2A6DF}]'
  samples: ["🐇", "🐇🐇", "𠮷", "𝒜", "\U00010000", "👍🏽", "🇳🇿", "👩\u200d💻"]
- name: letters of other scripts
  class: '[\x{80}-\x{FFFF}]'
  samples: ["é", "ÿ", "ß", "İ", "ı", "ς", "Ж", "שלום", "٣", "雨", "你好。", "한", "€", "Ã©"]
- name: typographic marks
  samples: ["“", "”", "“a”", "‘", "’", "—", "«", "「", "【1】", "【1†source】"]
- name: SSE syntax
  samples: ["data:", "data: ", "data: {}", "\ndata: ", "\n\ndata: [DONE]\n\n", "[DONE]", "data: [DONE]",
            "event:", "event: error", "event: finish", "event: close", "id: ", "retry: ", ":", ": "]
- name: JSON syntax
  samples: ["\"", "\"\"", "\"a\"", "{", "}", "}}", "}{", "[", "]", "[]", "{}", ",", ",}", ", }", ",]", ", ]",
            "\":", "\",\"", "\"}", '{"a":1}', '{"a": "b"}', "[1, 2]", "{'a': 1}", '{"error":"no"}',
            '"error"', '"content":"', "//", "// a", "/* a */"]
- name: backslashes
  samples: ['\', '\\', '\\\', '\"', '\n', '\r', '\t', '\/', '\u', '\u0041', '\ud83d', '\x41', '\d',
            'C:\new\table', 'C:\Users\']
- name: words that are values
  samples: ["0", "1", "-1", "00", "007", "42", "1.0", "1.50", "1e5", "0x1F", "9007199254740993",
            "true", "false", "null", "True", "False", "None", "nil", "NaN", "Infinity", "undefined",
            "[object Object]", "2024-01-02", "2024-01-02T03:04:05Z"]
- name: names that programs use
  samples: ["__proto__", "constructor", "prototype", "toString", "hasOwnProperty", "length", "name",
            "arguments", "parameters", "input", "type", "id", "content", "role", "self", "$ref", "_a", "a.b",
            "a-b", "camelCase", "UPPER"]
- name: words of the protocols
  samples: ["error", "Error: ", "finish", "close", "ping", "done", "thinking", "message_chunk",
            "run_completed", "401", "429", "492", "500", "rate limit", "Unauthorized", "Bearer abc",
            "token=abc", "sk-abcdefghijklmnopqrstuvwxyz012345"]
- name: HTML
  samples: ["<", ">", "&", "'", "</", "<<", "<b>", "<b>a</b>", "<br>", "<br/>", "<p>", "</p>", "<a href=\"b\">",
            "<script>a</script>", "<!-- a -->", "<!--", "Vec<T>", "a < b > c", "<![CDATA[a]]>"]
- name: HTML entities
  samples: ["&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "&#x41;", "&nbsp;", "&amp;lt;", "&copy"]
- name: URL syntax
  samples: ["%", "%20", "%41", "%2F", "%E4%B8", "%zz", "100%", "+", "a+b", "=", "==", "#", "?a=1&b=2", "/", "../",
            "~/", "@", "a@b.example", "https://example.invalid/a?b=c#d", "data:image/png;base64,AAAA"]
- name: templates
  samples: ["{{", "{{a}}", "{{ a }}", "{{user}}", "{{prompt}}", "{{tools}}", "{{content}}", "{% a %}", "{# a #}",
            "${", "${a}", "${HOME}", "$HOME", "$(a)", "#{a}", "<%= a %>"]
- name: format strings
  samples: ["%s", "%d", "%v", "%%", "%(a)s", "{0}", "{a}", "{a!r}", "{prompt}", "{content}", "{system}",
            "{user}", "{history}", "{messages}", "{tools}", "{text}", "{role}", "{name}"]
- name: replacement patterns
  samples: ["$", "$$", "$&", "$`", "$'", "$0", "$1", "$<a>", "$$a$$", '\0', '\1', '\g<0>']
- name: regular expressions
  samples: [".", "...", "*", ".*", "?", "^", "|", "(", ")", "(a)", "(?", "[a-z]", "a{2}", ";", "!"]
- name: Markdown
  samples: ["`", "`a`", "```", "```\n", "```json\n", "```\na\n```", "```json\n{}\n```", "~~~", "**a**", "_", "-",
            "---", "\n---\n", "# a", "> a", "[1]", "[^1]", "[a](b)", "![a](b)"]
- name: role labels
  samples: ["User: ", "\nUser: ", "\n\nHuman: ", "Assistant: ", "\nAssistant: ", "system: ", "[User]",
            "\n[User]\n", "\n[Assistant]\n", "[System]", "<|im_end|>", "<|endoftext|>", "</s>"]
- name: reasoning tags
  samples: ["<think>", "</think>", "<think>a</think>", "<thinking>a</thinking>", "<thi"]
- name: call markup
  samples: ["<tool_call>", "</tool_call>", "<dsh_function_call>", "</dsh_function_call>",
            "</invoke>", "</parameter>", "]]>", '{"name":"a","arguments":{}}']
