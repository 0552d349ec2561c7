// What the gateway's status routes answer, and what the page's scripts share.

/** English, then Chinese. */
type Translations = [string, string];
type Word = keyof typeof import("./words.js").WORDS;

type Problem = { code: string; message: string };
/** Each part of a reply can fail by itself. */
type Part<T> = { value: T; error?: undefined } | { value?: undefined; error: Problem };

interface Status {
  version: string;
  protocol: string;
  /** Null for the default profile. */
  profile: string | null;
  hold_seconds: number | null;
  totals: Part<Totals>;
  errors: (Problem & { at: string; times: number })[];
}

interface Totals {
  since: string | null;
  requests: number;
  success_percent: number | null;
  estimated_input_tokens: number;
  estimated_output_tokens: number;
}

interface Account {
  login: Part<{ origin: string; expires_at: string | null; browser_version: string }>;
  quota: Part<Quota>;
  models: Part<Model[]>;
}

interface Quota {
  member_level: string | null;
  used_percent: number;
  remaining_reset_hours: number | null;
}

interface Model {
  name: string;
  access: string | null;
  multiplier: number | null;
  probe: Probe | null;
}

interface Probe {
  date: string;
  calls_tools: boolean | null;
  attachment_read_bytes: number | null;
  recalls_turns: boolean | null;
  recalls_attachments: boolean | null;
}

interface CheckIn {
  scenes: { scene: Word; outcome: Word }[];
}

/** What the user chose to see settings for. */
interface Choice {
  url: string;
  model: string;
  isPowerShell: boolean;
  /** ` --profile NAME`, or nothing. */
  profileFlag: string;
}

interface Snippet {
  title: Word;
  file?: string;
  text: string;
}
