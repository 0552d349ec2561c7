title: The policy allows one script, with a new nonce, and the carrier
requirements: [WP-221, WP-222]
steps:
  - page:
      expect:
        status: 200
        headers:
          Content-Security-Policy: >-
            default-src 'none'; base-uri 'none'; child-src 'none';
            connect-src 'self' wss://{host}; font-src 'none'; form-action 'none';
            frame-ancestors http://127.0.0.1:*; frame-src 'none'; img-src 'none';
            manifest-src 'none'; media-src 'none'; object-src 'none';
            script-src 'nonce-{nonce}'; style-src 'none'; worker-src 'none';
            sandbox allow-same-origin allow-scripts
  - page:
      expect:
        status: 200
        fresh: [nonce]
        headers: { Content-Security-Policy: { $matches: "'nonce-[A-Za-z0-9_-]{24}'" } }
        body: { $matches: '<script[^>]* nonce="{nonce}"' }
