title: A stream whose backend refuses it gets CLOSE, and the carrier goes on
requirements: [WP-96, WP-97]
given: [no-backend]
steps: [connect, send: OPEN 1, closed: 1, send: OPEN 2, closed: 2]
