"""Filtering the whole tree by a few words."""

from treeshelf.core.documents import Match
from treeshelf.core.errors import InvalidRequestError
from treeshelf.core.hits import Hit
from treeshelf.core.ids import node_id, split_node_id
from treeshelf.core.text import shorten, squeeze, storable
from treeshelf.library.searching import Searching
from treeshelf.store.filtering import Lineage, sections_titled

_EXCERPT_CHARS = 100
_LEAD_CHARS = 30


class Filtering(Searching):
    def find(self, text: str, *, limit: int = 200) -> list[Match]:
        """Sections whose title contains `text`, then passages with it as a phrase. Not recorded."""
        most = self._wiring.config.limits.top_k
        if not 1 <= limit <= most:
            raise InvalidRequestError(f"limit is {limit}. Give 1 to {most}.")
        if not (text := squeeze(storable(text))):
            return []
        phrase = '"' + text.replace('"', " ") + '"'
        hits = self.search(phrase, mode="text", top_k=limit, via=None)
        with self._wiring.store.read() as tx:
            lineage = Lineage(tx)
            matches = [
                Match(node_id(doc, node), doc, "section", title, page, lineage.down_to(doc, parent))
                for doc, node, parent, title, page in sections_titled(tx, self.user_id, text, limit)
            ]
            for hit in hits:
                if len(matches) < limit and (excerpt := _excerpt(hit, text)):
                    above = lineage.down_to(*split_node_id(hit.section_id or hit.doc_id))
                    matches.append(
                        Match(hit.chunk_id, hit.doc_id, "passage", excerpt, hit.page_num, above)
                    )
        return matches


def _excerpt(hit: Hit, text: str) -> str | None:
    """None for a hit that owes its place to its titles alone."""
    line = squeeze(hit.text)
    if (at := line.lower().find(text.lower())) < 0:
        return None
    start = line.rfind(" ", 0, max(0, at - _LEAD_CHARS)) + 1
    return ("…" if start else "") + shorten(line[start:], _EXCERPT_CHARS + len(text))
