title: A member of a namespace is called with its name and namespace apart
requirements: [CC-43]
apis: [responses]
needs: [tools, custom_tools]
steps:
  - ask:
      with:
        tools: [{ type: namespace, name: vault, tools: [{ type: function, name: peek, parameters: {} }] }]
    # Each gateway joins the two names in its own way, so the model tries the usual ones in turn.
    script: [{ say: [{ name: vault__peek, arguments: {} }] }, { say: [{ name: vault.peek, arguments: {} }] }]
    expect: { calls: [{ name: peek, namespace: vault }] }
