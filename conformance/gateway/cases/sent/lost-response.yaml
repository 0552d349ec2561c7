title: A lost `previous_response_id` has the code that clients recover by
requirements: [AG-18]
apis: [responses]
needs: [store]
stream: false
steps:
  - ask: { with: { previous_response_id: resp_never_issued } }
    expect: { outcome: error, body: { error: { code: previous_response_not_found } } }
