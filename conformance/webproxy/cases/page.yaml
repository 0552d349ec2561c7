# The capability, the bridge page and its headers.

- name: served
  title: The capability gets a page with a bootstrap token and the mode
  requirements: [WP-3, WP-6, WP-7]
  steps:
    - page: { expect: { status: 200, body: "{mode}" } }
    - connect

- name: padded-secret
  title: A dd secret keeps its prefix in the capability
  requirements: [WP-2]
  given: [padded-secret]
  steps: [session]

- name: declarations
  title: Each load is HTML that declares a new token and the mode
  requirements: [WP-8, WP-9]
  steps:
    - page: { expect: { status: 200, headers: ["Content-Type: text/html; charset=utf-8"] } }
    - page: { expect: { status: 200, fresh: [bootstrap], body: 'bootstrap="{bootstrap}"' } }
    - page: { expect: { status: 200, body: 'carrierMode="{mode}"' } }

- name: content-security-policy
  title: The policy allows one script, with a new nonce, and the carrier
  requirements: [WP-221, WP-222]
  steps:
    - page:
        expect:
          status: 200
          headers:
            - >-
              Content-Security-Policy: default-src 'none'; base-uri 'none'; child-src 'none';
              connect-src 'self' wss://{host}; font-src 'none'; form-action 'none';
              frame-ancestors http://127.0.0.1:*; frame-src 'none'; img-src 'none';
              manifest-src 'none'; media-src 'none'; object-src 'none';
              script-src 'nonce-{nonce}'; style-src 'none'; worker-src 'none';
              sandbox allow-same-origin allow-scripts
    - page:
        expect:
          status: 200
          fresh: [nonce]
          headers: ["Content-Security-Policy: ~'nonce-[A-Za-z0-9_-]{24}'"]
          body: '<script[^>]* nonce="{nonce}"'

- name: hardening-headers
  title: The page is not cached, denies device features, and can be framed
  requirements: [WP-223, WP-224, WP-225]
  steps:
    - page:
        expect:
          status: 200
          headers:
            - "Cache-Control: no-store"
            - "Referrer-Policy: no-referrer"
            - "X-Content-Type-Options: nosniff"
            - "X-DNS-Prefetch-Control: off"
            - >-
              Permissions-Policy: accelerometer=(), autoplay=(), camera=(), clipboard-read=(),
              clipboard-write=(), display-capture=(), encrypted-media=(), fullscreen=(),
              geolocation=(), gyroscope=(), hid=(), idle-detection=(), magnetometer=(),
              microphone=(), midi=(), payment=(), picture-in-picture=(),
              publickey-credentials-create=(), publickey-credentials-get=(), screen-wake-lock=(),
              serial=(), usb=(), web-share=(), xr-spatial-tracking=()
            - -X-Frame-Options
            - -Cross-Origin-Opener-Policy
            - -Cross-Origin-Embedder-Policy

- name: bootstrap-limit
  title: A page that would need one bootstrap token too many is a local 404
  requirements: [WP-58]
  settings: { bootstraps: 1 }
  steps:
    - load
    - page: { expect: local-404 }
