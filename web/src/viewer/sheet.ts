import type { Doc, Page, TreeNode } from "../api/types";
import type { Marks } from "./marks";

/** What every view of a page is given. */
export type Sheet = {
  doc: Doc;
  page: Page;
  pages: Page[];
  /** Those that start on the page, after any passage that runs on to it from the page before. */
  nodes: TreeNode[];
  marks: Marks;
  /** Side by side, where pointing at a passage marks it on the other side. */
  linked: boolean;
  /** Tells the tree and the bookmark what the reader has scrolled to. */
  onScrolledTo: (node: TreeNode) => void;
};
