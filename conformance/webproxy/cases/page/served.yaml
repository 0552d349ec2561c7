# The protocol does not say how the page holds the mode, so only the session shows it.
title: The capability gets a page with a bootstrap token that works in the profile's mode
requirements: [WP-3, WP-6, WP-7]
steps: [connect]
