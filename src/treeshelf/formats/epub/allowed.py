"""The markup that a book may keep in the viewer: nothing that runs, submits or embeds."""

from treeshelf.formats.epub.content import EPUB_TYPE
from treeshelf.formats.html.elements import BLOCK_TAGS, INLINE_TAGS, names

SVG_TAGS = names(
    """svg g defs symbol use image path rect circle ellipse line polyline polygon text tspan
    textPath linearGradient radialGradient stop clipPath mask pattern marker desc switch"""
)
MATHML_TAGS = names(
    """math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle merror mpadded mphantom mfenced
    menclose msub msup msubsup munder mover munderover mmultiscripts mprescripts none mtable mtr
    mtd mlabeledtr semantics"""
)
HTML_TAGS = (BLOCK_TAGS | INLINE_TAGS | names("col colgroup audio video source")) - names(
    "body form dialog"
)
TAGS = HTML_TAGS | SVG_TAGS | MATHML_TAGS

REMOVED_TAGS = names(
    """script style link meta base title template iframe frame embed input select textarea
    annotation annotation-xml metadata animate animatemotion animatetransform set"""
)
"""Removed with their content. Any other unknown element becomes a plain one."""

CSS_ATTRIBUTES = names("style fill stroke clip-path mask marker-start marker-mid marker-end")
LINK_ATTRIBUTES = names("src href poster")
ATTRIBUTES = (
    CSS_ATTRIBUTES
    | LINK_ATTRIBUTES
    | {EPUB_TYPE}
    | names(
        """id class lang dir title role hidden aria-label aria-hidden aria-level data-href target
        rel alt width height align valign colspan rowspan span scope headers start reversed type
        value border cellpadding cellspacing color face size open controls datetime

        viewBox preserveAspectRatio x y x1 y1 x2 y2 cx cy r rx ry dx dy fx fy d points transform
        offset opacity fill-opacity fill-rule clip-rule stroke-width stroke-opacity stroke-linecap
        stroke-linejoin stroke-dasharray stroke-miterlimit stop-color stop-opacity gradientUnits
        gradientTransform patternUnits patternTransform clipPathUnits markerWidth markerHeight refX
        refY orient font-family font-size font-style font-weight text-anchor dominant-baseline
        letter-spacing writing-mode visibility

        display displaystyle alttext mathvariant mathsize mathcolor scriptlevel stretchy fence form
        separator separators accent accentunder largeop movablelimits lspace rspace linethickness
        columnalign rowalign columnspan columnlines rowlines notation close depth"""
    )
)
