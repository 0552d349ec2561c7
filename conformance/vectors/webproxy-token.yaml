# The key and nonce are made up. Outputs were worked out from the layout, outside tabtape.

- name: bootstrap
  title: A bootstrap token is signed as kind 1
  requirement: WP-31
  input:
    key: "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
    nonce: "a0a1a2a3a4a5a6a7a8a9aaabacadaeaf"
    kind: bootstrap
  output: "oKGio6SlpqeoqaqrrK2urww11dtR17brrEok--bkhWM"

- name: session
  title: A session token is signed as kind 2
  requirement: WP-31
  input:
    key: "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
    nonce: "a0a1a2a3a4a5a6a7a8a9aaabacadaeaf"
    kind: session
  output: "oKGio6SlpqeoqaqrrK2uryteDZjNvb1kbZfcn-EJNa0"
