# tabtape's relay, started as any other would be. Copy this and change the command.
#
# Every placeholder is optional, and each one that a relay takes unlocks more cases.
name: tabtape-relay
suite: webproxy
timeout_seconds: 60
env:
  TABTAPE_WEBPROXY_SECRET: "{secret}"
  TABTAPE_HOME: "{scratch}"
command:
  - tabtape
  - webproxy
  - relay
  - --listen=127.0.0.1:0
  - --host={host}
  - --base-path={base_path}
  - --mode={mode}
  - --backend={backend}
  - --site={site}
  - --limit=long_poll={long_poll_ms}ms
  - --limit=bootstrap_lifetime={bootstrap_lifetime_ms}ms
  - --limit=session_idle={session_idle_ms}ms
  - --limit=body_deadline={body_deadline_ms}ms
  - --limit=sessions={sessions}
  - --limit=address_sessions={address_sessions}
  - --limit=bootstraps={bootstraps}
  - --limit=address_bootstraps={address_bootstraps}
  - --limit=session_streams={session_streams}
  - --limit=relay_streams={relay_streams}
  - --limit=dials={dials}
  - --limit=tombstones={tombstones}
