tabtape: 1
title: The user's sessions
provenance:
  reconstructed:
    source: github.com/mameikagou/magpie-community-plugins
exchanges:
  - request:
      method: GET
      url: https://web.tabbit.ai/api/v0/chat/md5-key-sessions/user-sessions?page=1&size=20
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"sessions":[{"chat_session_id":"00000000-0000-4000-8000-000000000002","chat_session_title":"xxx xxx1"}]}'
      end: finished
