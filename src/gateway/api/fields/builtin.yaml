# Tools that a request names only by `type`, since the vendor's own models know them.

# The client runs these, so the model is told what they are. `kind` is the type without its date.
# A tool with no `name` here has one in the request.
defined:
  - kind: bash
    description: Runs a command in a bash session that keeps its state between calls.
    parameters:
      type: object
      properties:
        command: { type: string }
        restart: { type: boolean, description: "Starts a new session, in place of a command." }

  - kind: text_editor
    description: >-
      Views, creates and edits text files. `view` shows a file or lists a folder. `create` writes `file_text`.
      `str_replace` replaces the one exact match of `old_str` with `new_str`. `insert` adds `insert_text` after
      line `insert_line`, where 0 is the start.
    parameters:
      type: object
      properties:
        command: { enum: [view, create, str_replace, insert] }
        path: { type: string }
        view_range: { type: array, items: { type: integer }, description: "The first and last line; -1 is the end." }
        file_text: { type: string }
        old_str: { type: string }
        new_str: { type: string }
        insert_line: { type: integer }
        insert_text: { type: string }
      required: [command, path]

  - kind: memory
    description: >-
      Keeps notes between conversations, as files under /memories. View that folder before starting a task.
      `create` writes `file_text`. `str_replace` replaces the one exact match of `old_str` with `new_str`.
      `insert` adds `insert_text` after line `insert_line`. `rename` takes `old_path` and `new_path`, and every
      other command takes `path`.
    parameters:
      type: object
      properties:
        command: { enum: [view, create, str_replace, insert, delete, rename] }
        path: { type: string }
        view_range: { type: array, items: { type: integer } }
        file_text: { type: string }
        old_str: { type: string }
        new_str: { type: string }
        insert_line: { type: integer }
        insert_text: { type: string }
        old_path: { type: string }
        new_path: { type: string }
      required: [command]

  - kind: computer
    description: >-
      Uses the mouse and keyboard of a desktop, and takes screenshots. A coordinate is [x, y] in pixels. `text` is
      what to type, or keys such as `ctrl+s`.
    parameters:
      type: object
      properties:
        action:
          enum: [screenshot, left_click, right_click, middle_click, double_click, triple_click, mouse_move,
            left_click_drag, left_mouse_down, left_mouse_up, scroll, type, key, hold_key, cursor_position, wait]
        coordinate: { type: array, items: { type: integer } }
        start_coordinate: { type: array, items: { type: integer } }
        text: { type: string }
        scroll_direction: { enum: [up, down, left, right] }
        scroll_amount: { type: integer }
        duration: { type: number, description: In seconds. }
      required: [action]

  - kind: shell
    name: shell
    form: shell
    description: Runs shell commands on the user's machine, one after another.
    parameters:
      type: object
      properties:
        commands: { type: array, items: { type: string } }
        timeout_ms: { type: integer }
        max_output_length: { type: integer }
      required: [commands]
      additionalProperties: false

  - kind: local_shell
    name: local_shell
    form: local_shell
    description: Runs one program on the user's machine. `command` is the program and its arguments.
    parameters:
      type: object
      properties:
        command: { type: array, items: { type: string } }
        working_directory: { type: string }
        env: { type: object, additionalProperties: { type: string } }
        timeout_ms: { type: integer }
      required: [command]
      additionalProperties: false

  - kind: apply_patch
    name: apply_patch
    form: apply_patch
    description: >-
      Creates, updates or deletes one file. For `create_file`, `diff` is the file's lines, each after a `+`. For
      `update_file` it is hunks with no file header and no line numbers: a line `@@`, then a few unchanged lines
      after a space, removed lines after `-` and added lines after `+`. `delete_file` takes no `diff`.
    parameters:
      type: object
      properties:
        type: { enum: [create_file, update_file, delete_file] }
        path: { type: string }
        diff: { type: string }
      required: [type, path]
      if: { properties: { type: { const: delete_file } } }
      else: { required: [diff] }
      additionalProperties: false

# The vendor's servers would run these. Agents offer some unasked, so they are skipped and not refused.
hosted:
  - advisor
  - clock
  - code_execution
  - code_interpreter
  - file_search
  - image_generation
  - mcp
  - mcp_toolset
  - programmatic_tool_calling
  - tool_search_tool_bm25
  - tool_search_tool_regex
  - web_fetch
  - web_search
  - web_search_preview
