/** Builders of the API's objects. A test gives only the fields that matter to it. */
import type { Doc, Hit, Page, Passage, Schema, Section } from "../api/types";

const builder =
  <T>(defaults: T) =>
  (fields: Partial<T> = {}): T => ({ ...defaults, ...fields });

export const makeStatus = builder<Schema<"Status">>({
  version: "1.0",
  user_id: "ada",
  suffixes: [".md"],
  signed_in: true,
  read_only: false,
  may_configure: true,
  paused: false,
  waits: [],
  stats: {
    documents: 1,
    failed: 0,
    importing: 0,
    trashed: 0,
    pages: 1,
    sections: 1,
    passages: 1,
    embedded: 0,
    embedded_share: 0,
    edited_share: 0,
    conflicts: 0,
    size_bytes: 100,
    last_updated: null,
    table_pages_left: 0,
  },
});

export const makeDoc = builder<Doc>({
  id: "d1",
  user_id: "ada",
  filename: "canals.md",
  title: "Canals",
  library_path: "canals.md",
  doc_format: "markdown",
  page_count: 1,
  status: "ready",
  error: null,
  error_code: null,
  file_size_bytes: 100,
  chunk_count: 1,
  created_at: 0,
  updated_at: 0,
  metadata: {},
  source: { type: "upload", uri: "canals.md", state: "synced", imported_at: null },
  revision: 1,
  embedded_count: 0,
  conflict_count: 0,
  trashed_at: null,
  authors: [],
  editors: [],
  year: null,
  doi: null,
  arxiv_id: null,
  isbn: null,
  venue: null,
  abstract: null,
  tags: [],
  item_type: null,
  volume: null,
  issue: null,
  pages: null,
  publisher: null,
  url: null,
  citation_key: null,
  origins: {},
});

export const makePage = builder<Page>({
  page_num: 1,
  label: null,
  width: null,
  height: null,
  href: null,
  ocr_used: false,
  ocr_method: null,
  confidence: null,
  ocr_seconds: null,
  unread_lines: 0,
  furniture: [],
});

export const makeSection = builder<Section>({
  id: "s1",
  title: "Locks",
  level: 1,
  page_num: 1,
  summary: "",
  keywords: [],
  children: [],
  location: null,
  edited: false,
  excluded: false,
  source_title: null,
  summary_by_user: false,
});

export const makePassage = builder<Passage>({
  chunk_id: "p1",
  doc_id: "d1",
  doc_title: "Canals",
  path: ["Canals", "Locks"],
  page_num: 1,
  page_label: null,
  text: "Gates are made of oak.",
  token_count: 6,
  locations: [],
  edited: false,
  section_id: "s1",
  parts: [],
  is_note: false,
  excluded: false,
  source_text: null,
  marks: [],
  markdown: "",
  header_rows: [],
  role: "body",
  invisible: false,
});

export const makePart = builder<Schema<"Part">>({
  kind: "paragraph",
  start: 0,
  depth: 0,
  label: null,
  table: 0,
  cells: [],
  hidden: false,
});

export const makeMark = builder<Schema<"Mark">>({
  kind: "emphasis",
  start: 0,
  end: 0,
  target: null,
  location: null,
});

export const makeHit = builder<Hit>({
  ...makePassage(),
  score: 0.8,
  matched_terms: [],
  keyword_score: null,
  vector_score: null,
  rerank_score: null,
  reasons: [],
  duplicates: [],
  authors: [],
  year: null,
});
