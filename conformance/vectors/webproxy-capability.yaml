# The first four are the protocol's own. The others were computed with Python's hmac.

- name: plain
  title: The published plain secret gives the published capability
  requirement: WP-4
  input: { host: "proxy.example.com", secret: "000102030405060708090a0b0c0d0e0f" }
  output: "MHLEY5PmW1GWqJkSrlmJpvJUiLhBH_QKy6yKg8a0JPk"

- name: padded
  title: The dd prefix is part of the key
  requirement: WP-4
  input: { host: "proxy.example.com", secret: "dd000102030405060708090a0b0c0d0e0f" }
  output: "IpJrt3e7sKtzPyoXy6w-Zj6GGEvsvclN66JzQEfPYLA"

- name: base-path
  title: A base path is hashed after the host, under another label
  requirement: WP-4
  input:
    host: "proxy.example.com"
    base_path: "dobry-cola-super-app"
    secret: "000102030405060708090a0b0c0d0e0f"
  output: "hHz99Xs93EN1j91G9gpNepXwGNNt5YdAFkEVk_LlqdQ"

- name: padded-base-path
  title: The dd prefix is part of the key under a base path too
  requirement: WP-4
  input:
    host: "proxy.example.com"
    base_path: "dobry-cola-super-app"
    secret: "dd000102030405060708090a0b0c0d0e0f"
  output: "TGUkZaevsavLbHvlNWipnRoYxgzZ51ioWvbxgGT3wHo"

- name: localhost
  title: A test host is hashed like any other
  requirement: WP-1
  input: { host: "localhost", secret: "000102030405060708090a0b0c0d0e0f" }
  output: "r9EmpPwYQ4bqxrE5lRxJkF3oejHQp5WDtJO5c6R9c_4"

- name: port
  title: A test host with a port is hashed as written
  requirement: WP-1
  input: { host: "127.0.0.1:8443", secret: "000102030405060708090a0b0c0d0e0f" }
  output: "XMwtTWnOVw7wHNl_EfrpzsYI6gPNseYuky23kpb2b38"

- name: upper-case
  title: A host is hashed in lower case
  requirement: WP-1
  input: { host: "Proxy.Example.COM", secret: "000102030405060708090a0b0c0d0e0f" }
  output: "MHLEY5PmW1GWqJkSrlmJpvJUiLhBH_QKy6yKg8a0JPk"

- name: international
  title: An international host is hashed as A-labels
  requirement: WP-1
  input: { host: "bücher.example", secret: "000102030405060708090a0b0c0d0e0f" }
  output: "G8OXpDDRVst4SRakme2Seeeejb1ln7JFeRQUHDLyUoM"
