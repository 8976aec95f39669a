"""From words to directives: the rule language and the grammars of human languages."""
