/** What the browser loads by address: images, frames, audio and downloads. */
export const addresses = {
  pageImage: (docId: string, page: number, dpi: number) =>
    `/api/documents/${docId}/pages/${page}.png?dpi=${dpi}`,
  chapter: (docId: string, href: string) =>
    `/api/documents/${docId}/epub/chapter?${new URLSearchParams({ href })}`,
  original: (docId: string) => `/api/documents/${docId}/original`,
  export: (format: "markdown" | "treelisty", docId?: string) =>
    `/api/export?format=${format}${docId ? `&doc_id=${docId}` : ""}`,
};
