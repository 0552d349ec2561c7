title: A v3 run streams text and completes
requirements: [UP-8]
run: { flow: v3 }
expect:
  - route: submit
    body: { run_id: { $type: string } }
  - route: join
    events: [snapshot_end, assistant_message_delta, run_completed]
    data:
      assistant_message_delta: { event_id: { $type: string }, payload: { delta: { $type: string } } }
      run_completed: { payload: { run_id: { $type: string } } }
