"""English words that carry grammar rather than a subject."""

FUNCTION_WORDS = frozenset(
    """
    a about above after again against all also although am among an and another any are as at be
    because been before being below between both but by can cannot could did do does doing done
    during each either else for from further had has have having he her here hers herself him
    himself his how however i if in into is it its itself just many may me might more most much
    must my neither no nor not of on once only onto or other our ours ourselves per please rather s
    shall she should since so some such t than that the their theirs them themselves then there
    therefore these they this those though through thus to too under unless until upon us very via
    was we were what when where whereas whether which while who whom whose why will with within
    without would yet you your yours
    """.split()  # noqa: SIM905
)
