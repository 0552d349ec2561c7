# Outputs were computed with Python's base64.

- name: given-build
  title: A version with its build is encoded as it is
  requirement: SIGN-3
  input: { version: "1.15.17(10115017)" }
  output: "MS4xNS4xNygxMDExNTAxNyk="

- name: derived-build
  title: The build number follows from the version
  requirement: SIGN-3
  input: { version: "1.1.39" }
  output: "MS4xLjM5KDEwMTAxMDM5KQ=="
