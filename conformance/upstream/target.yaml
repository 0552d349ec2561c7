# tabtape's gateway, with the account that the suite itself uses.
name: tabtape
suite: upstream
command: [tabtape, serve, --listen, "127.0.0.1:0", --upstream, "{upstream}", --protocol, "{protocol}"]
env:
  TABTAPE_HOME: "{scratch}"
  TABBIT_COOKIE: "{cookie}"
  TABBIT_VERSION: "{version}"
  TABBIT_SIGN_KEY: "{sign_key}"
  TABBIT_DEFAULT_SIGN_KEY: "{default_sign_key}"
  TABBIT_HEADERS: "{headers}"
  TABBIT_LENGTH_LIMIT: "{length_limit}"
  TABBIT_API_KEY: "{api_key}"
  TABTAPE_SILENCE_MS: "{silence_ms}"
