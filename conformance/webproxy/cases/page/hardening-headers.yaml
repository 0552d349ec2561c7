title: The page is not cached, denies device features, and can be framed
requirements: [WP-223, WP-224, WP-225]
steps:
  - page:
      expect:
        status: 200
        headers:
          Cache-Control: no-store
          Referrer-Policy: no-referrer
          X-Content-Type-Options: nosniff
          X-DNS-Prefetch-Control: "off"
          Permissions-Policy: >-
            accelerometer=(), autoplay=(), camera=(), clipboard-read=(),
            clipboard-write=(), display-capture=(), encrypted-media=(), fullscreen=(),
            geolocation=(), gyroscope=(), hid=(), idle-detection=(), magnetometer=(),
            microphone=(), midi=(), payment=(), picture-in-picture=(),
            publickey-credentials-create=(), publickey-credentials-get=(), screen-wake-lock=(),
            serial=(), usb=(), web-share=(), xr-spatial-tracking=()
          X-Frame-Options: null
          Cross-Origin-Opener-Policy: null
          Cross-Origin-Embedder-Policy: null
