title: An upload with no room gets 503, takes no effect, and succeeds later
requirements: [WP-112, WP-114]
modes: [https, https-lanes]
steps: [connect, fill-queue]
