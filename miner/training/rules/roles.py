"""For each role: is this occurrence a connective, and what are its arguments?"""

from collections.abc import Callable

from miner.training.rules.trees import Tree

# Arg1 and Arg2 as tokens. Arg1 is None when it is the sentence before.
Arguments = tuple[range | None, range]


def linker(tree: Tree, connective: range) -> Arguments | None:
    """It opens the sentence, or follows a clause, as `but` does."""
    before = [at for at in range(connective.start) if tree.is_word(at)]
    if before and "CCONJ" in tree.tags[before[-1]]:
        before.pop()
    rest = range(connective.stop, len(tree))
    if not before:
        return None, rest
    return (range(before[-1] + 1), rest) if tree.is_predicate(before[-1]) else None


def adverb(tree: Tree, connective: range) -> Arguments | None:
    """A linker that may also stand inside its sentence, as `however` does."""
    arguments = linker(tree, connective)
    if arguments and (arguments[0] is None or tree.is_verb(arguments[0][-1])):
        return arguments
    return None, range(len(tree))


def coordinator(tree: Tree, connective: range) -> Arguments | None:
    """A linker that reaches only the two conjuncts, as `and` does."""
    arguments = linker(tree, connective)
    if arguments is None or arguments[0] is None:
        return arguments
    left, right = tree.content_word(arguments[0][-1]), tree.content_word(connective.start)
    if right < connective.stop:
        return arguments
    if not (tree.is_predicate(right) or tree.is_main_verb(arguments[0][-1])):
        return None
    return (
        range(tree.clause(left).start, arguments[0].stop),
        range(connective.stop, tree.clause(right).stop),
    )


def postposition(tree: Tree, connective: range) -> Arguments | None:
    """It follows the verb of a subordinate clause."""
    verb = connective.start - 1
    return _subordinate(tree, verb, connective) if verb >= 0 and tree.is_predicate(verb) else None


def suffix(tree: Tree, connective: range) -> Arguments | None:
    """It is the ending of the verb of a subordinate clause."""
    verb = connective.start
    is_adverbial = tree.is_verb(verb) or tree.function(verb) == "advcl"
    return _subordinate(tree, verb, connective) if is_adverbial else None


def _subordinate(tree: Tree, verb: int, connective: range) -> Arguments | None:
    top = tree.content_word(verb)
    own = range(min(tree.clause(top).start, verb), connective.stop)
    governor = next((at for at in tree.lineage(top) if at not in own), None)
    if governor is None:
        return None
    main = tree.clause(governor)
    return (range(own.stop, main.stop) if governor > verb else range(main.start, own.start)), own


BY_ROLE: dict[str, Callable[[Tree, range], Arguments | None]] = {
    role.__name__: role for role in (coordinator, linker, adverb, postposition, suffix)
}
