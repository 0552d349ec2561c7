title: Requests that are under way together each get their own answer
requirements: [GW-3]
stream: true
steps:
  - copies: 3
    say: ["This is for ", "${nonce}", " alone."]
    expect: { text: "This is for ${nonce} alone." }
