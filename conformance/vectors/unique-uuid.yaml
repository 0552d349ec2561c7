# `filler` stands for the random digits. Outputs were computed in Python.

- name: time
  title: The time is scattered over the digits
  requirement: SIGN-2
  input: { seconds: 1800000000, filler: "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa" }
  output: "aa6aa0ab-aaa4-aa9a-aada-a2aaa0aa0aaa"

- name: order
  title: The most significant digit comes first
  requirement: SIGN-2
  input: { seconds: 305419896, filler: "ffffffffffffffffffffffffffffffff" }
  output: "ff1ff0f2-fff3-ff4f-ff5f-f6fff7ff8fff"

- name: marker
  title: The marker digit is 0 whatever was drawn
  requirement: SIGN-2
  input: { seconds: 1, filler: "11111111111111111111111111111111" }
  output: "11011010-1110-1101-1101-101110111111"
