# The keys are made up. Outputs were computed with Python's hmac and confirmed with OpenSSL.

- name: empty-body
  title: An empty body is signed as the hash of nothing
  requirement: SIGN-1
  input:
    key: "test-sign-key"
    x-timestamp: "1767225600000"
    x-signature: "00000000-0000-4000-8000-000000000000"
    body: ""
  output: "6e2017d9dd2ad4484b3c65e219a12d43680cf0fc301b627fd8be2849b1f92a20"

- name: json
  title: A small JSON body is signed
  requirement: SIGN-1
  input:
    key: "test-sign-key"
    x-timestamp: "1767225600001"
    x-signature: "3f2b8c1e-7a44-4d09-9b6e-5c1d2e3f4a5b"
    body: "{\"content\":\"hello\"}"
  output: "65533143ef8d20740feef9246b2cd59bba51c9adbbe82d0466293b6ae2b538d9"

- name: json-spaced
  title: The bytes are signed, not the JSON value
  requirement: SIGN-1
  input:
    key: "test-sign-key"
    x-timestamp: "1767225600001"
    x-signature: "3f2b8c1e-7a44-4d09-9b6e-5c1d2e3f4a5b"
    body: "{\"content\": \"hello\"}"
  output: "6d71f3b4d64bc2e3fc46fb2e27ed41df833507f8a28b76e213a4904d95d1b09b"

- name: utf-8
  title: Chinese and emoji are signed as UTF-8
  requirement: SIGN-1
  input:
    key: "test-sign-key"
    x-timestamp: "1767225600002"
    x-signature: "9d0c7b6a-1122-4333-8444-555566667777"
    body: "{\"content\":\"你好,世界 🐇\"}"
  output: "1807bd198cc01b8463a20b55c68d9bdb007991e7e4082782166d05c35aba153b"

- name: escapes
  title: The same text in JSON escapes signs differently
  requirement: SIGN-1
  input:
    key: "test-sign-key"
    x-timestamp: "1767225600002"
    x-signature: "9d0c7b6a-1122-4333-8444-555566667777"
    body: "{\"content\":\"\\u4f60\\u597d,\\u4e16\\u754c \\ud83d\\udc07\"}"
  output: "4a965685ea73dafa4cf32da60f340b8d91905c5e3f9cb9ed0337efde10e995c2"

- name: hex-key
  title: A key that looks like hex is still text
  requirement: SIGN-1
  input:
    key: "00112233445566778899aabbccddeeff"
    x-timestamp: "1767225600003"
    x-signature: "aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee"
    body: "{}"
  output: "b78fbe5ff9fd25f57552a6440ed3f6cedd7c1775796e1fe607d662fa31024ad8"

- name: long-key
  title: A key longer than a SHA-256 block is hashed first
  requirement: SIGN-1
  input:
    key: "kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk"
    x-timestamp: "1767225600004"
    x-signature: "12345678-1234-4234-9234-123456789abc"
    body: "{}"
  output: "90d7a7c3024b8257906815b54f1d91252d5ee3e7008ad9e988b310845391f42f"

- name: line-ends
  title: Line ends in the body are kept
  requirement: SIGN-1
  input:
    key: "test-sign-key"
    x-timestamp: "1767225600005"
    x-signature: "0f0e0d0c-0b0a-4908-8706-050403020100"
    body: "{\r\n  \"a\": 1\r\n}\n"
  output: "3e40bfb4e03f34866e5166718e941212873972fd3758808368d6279d638917fa"
