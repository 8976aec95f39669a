# METADATA
# title: rulekeep
# description: |
#   Decides a tool call by the rules that a user gave an agent. Ask for data.rulekeep.decision with
#
#     {"session": "s1", "effects": [{"name": "git.push", "facts": {"branch": ["main"]}}]}
#
#   This file is the same for everyone. The rules are data, in data.rulekeep_data.sessions.
package rulekeep

# The answer

# METADATA
# description: The strictest objection wins. With none, the call is allowed.
# entrypoint: true
decision := {"verdict": "deny", "rules": [], "unchecked": [], "reason": concat(" ", faults)} if {
	count(faults) > 0
} else := {
	"verdict": verdict,
	"rules": sort({rule.id | some rule in deciding}),
	"unchecked": sort(unchecked),
	"reason": concat(" ", {sprintf("Rule %s says: %s", [rule.id, rule.words]) | some rule in deciding}),
}

# METADATA
# description: For a gateway that knows only yes and no. Nothing objects, and nothing is left unchecked.
# entrypoint: true
default allow := false

allow if {
	decision.verdict == "allow"
	count(decision.unchecked) == 0
}

# What `rulekeep opa push` compares with its store. It is undefined once OPA has lost the policy or the data.
pushed := data.rulekeep_data.revisions

# Input that cannot be decided

faults contains "OPA has no rules for this session; set input.session, and push or export it." if not session

faults contains "OPA lacks rulekeep's catalogue; push or export again." if not catalogue

faults contains "The call's effects are missing; list them in input.effects." if not has_effects

faults contains sprintf("input.effects[%v] is no effect; check its name and its fields.", [at]) if {
	some at, effect in input.effects
	not well_formed(effect)
}

has_effects if {
	is_array(input.effects)
	count(input.effects) > 0
}

well_formed(effect) if {
	catalogue.effects[effect.name]
	is_boolean(object.get(effect, "certain", true))
	is_number(object.get(effect, "amount", 0))
	are_strings(object.get(effect, "unknown", []))
	is_object(object.get(effect, "facts", {}))
	every values in object.get(effect, "facts", {}) { are_strings(values) }
	is_array(commands(effect))
	every command in commands(effect) {
		is_string(command.program)
		are_strings(command.words)
		are_strings(command.flags)
	}
}

are_strings(values) if {
	is_array(values)
	every value in values { is_string(value) }
}

# Which rules bind the call

catalogue := data.rulekeep_data.catalogue

session := data.rulekeep_data.sessions[input.session]

now := time.now_ns() / 1000000000

in_force contains rule if {
	some rule in session.rules
	not is_paused(rule)
	not is_over(rule)
}

is_paused(rule) if now < rule.from

is_over(rule) if now >= rule.until

binding contains rule if {
	some rule in in_force
	rule.operators
}

binding contains rule if {
	not exempt
	some rule in in_force
}

binding contains session.self_protection if count(in_force) > 0

# The operator may exempt tools from what users bind.
exempt if {
	some pattern in session.exempt_tools
	some name in tool_names
	regex.match(pattern, fold(name))
}

tool_names contains input.tool if is_string(input.tool)

tool_names contains name if {
	some effect in input.effects
	effect.name == "tool"
	some name in effect.facts.name
}

# Objections

verdict := "deny" if {
	some objection in objections
	objection.verdict == "deny"
} else := "ask" if {
	count(objections) > 0
} else := "allow"

deciding contains objection.rule if {
	some objection in objections
	objection.verdict == verdict
}

objections contains {"rule": {"id": rule.id, "words": rule.words}, "verdict": verdict_of(policy, found)} if {
	some rule in binding
	some policy in rule.policies
	some effect in input.effects
	found := breach(policy, effect)
	found > no
}

# What only might match is a question for the user.
verdict_of(policy, found) := policy.verdict if found == yes

else := "ask"

breach(policy, effect) := min([matches(policy.action, effect), yes - excepted(policy, effect)]) if {
	policy.kind == "gate"
}

breach(policy, effect) := yes if {
	policy.kind == "halt"
	not "harmless" in catalogue.effects[effect.name]
}

excepted(gate, effect) := max({no} | {describes(exception, effect) | some exception in gate.unless})

# The rules that concern the call but need its text or earlier calls. Only rulekeep itself can decide those.
unchecked contains rule.id if {
	some rule in binding
	some policy in rule.policies
	some action in policy.actions
	some effect in input.effects
	matches(action, effect) > no
}

# Matching has three values: min is "and", max is "or"

no := 0

maybe := 1

yes := 2

matches(action, effect) := min([describes(action, effect), maybe]) if effect.certain == false

else := describes(action, effect)

describes(action, effect) := min({within_bound(action, effect)} | selected) if {
	action.effect in catalogue.effects[effect.name]
	selected := {selects(selector, effect) | some selector in action.where}
} else := no

within_bound(action, _) := yes if not action.bound

within_bound(action, effect) := yes if {
	compares(effect.amount, action.bound.comparison, action.bound.amount)
} else := maybe if {
	action.bound
	not "amount" in object.keys(effect)
	"amount" in effect.unknown
} else := no if action.bound

compares(amount, ">", bound) if amount > bound

compares(amount, ">=", bound) if amount >= bound

compares(amount, "<", bound) if amount < bound

compares(amount, "<=", bound) if amount <= bound

selects(selector, effect) := yes if {
	some pattern in selector.patterns
	fact_matches(selector.fact, pattern, effect)
} else := maybe if {
	is_unknown(selector.fact, effect)
} else := no

is_unknown(fact, effect) if fact in effect.unknown

is_unknown("kind", effect) if "path" in effect.unknown

# Rego cannot split a command line, so one that comes without its tokens could be anything.
is_unknown("command", effect) if {
	count(effect.facts.command) > 0
	count(commands(effect)) == 0
}

commands(effect) := object.get(effect, "commands", [])

# Patterns. They arrive as regular expressions over case-folded text

fact_matches("path", pattern, effect) if any_path_matches([pattern], effect)

fact_matches("kind", kind, effect) if {
	any_path_matches(catalogue.kinds[kind].paths, effect)
	not any_path_matches(catalogue.kinds[kind].except, effect)
}

fact_matches("command", pattern, effect) if {
	some command in effect.commands
	command_matches(pattern, command)
}

fact_matches("channel", pattern, effect) if {
	some channel in effect.facts.channel
	regex.match(pattern, fold(trim_prefix(channel, "#")))
}

fact_matches(fact, pattern, effect) if {
	not fact in {"path", "kind", "command", "channel"}
	some value in effect.facts[fact]
	regex.match(pattern, fold(value))
}

fold(text) := lower(text) if regex.match(`^[[:ascii:]]*$`, text)

else := concat("", [object.get(catalogue.casefold, character, character) | some character in split(text, "")])

# A pattern only matches a path that is spelt the same way: from /, from ~, or relative to the project.
any_path_matches(patterns, effect) if {
	some path in effect.facts.path
	anchor := anchor_of(path)
	parts := parts_of(path)
	some pattern in patterns
	pattern.anchor == anchor
	not leaves_project(pattern, path)
	regex.match(pattern.regex, parts)
}

anchor_of(path) := "/" if {
	regex.match(`^(?s:.:)?/`, path)
} else := "~" if {
	regex.match(`^~(/|$)`, path)
} else := ""

leaves_project(pattern, path) if {
	pattern.in_project
	startswith(path, "../")
}

# A slash follows each part. ".." becomes an empty part, which no * or ? matches.
parts_of(path) := concat("", [sprintf("%s/", [object.get({"..": ""}, part, part)]) |
	some part in split(fold(path), "/")
	not part in {"", "."}
])

# The program is the same, the flags are all there, and the words come in order.
command_matches(pattern, command) if {
	regex.match(pattern.program, fold(command.program))
	every flag in pattern.flags {
		some given in command.flags
		regex.match(flag, given)
	}
	words := [fold(without_dot_slash(word)) | some word in command.words]
	starts_right(pattern, words)
	in_order(pattern.words, words)
}

without_dot_slash(word) := word if word == "./"

else := trim_prefix(word, "./")

# Or `git push` would match `git stash push`.
starts_right(pattern, _) if not pattern.first_word_first

starts_right(pattern, words) if regex.match(pattern.words[0], words[0])

# Rego has no recursion, so each word is written as the numbers of the patterns that it fits, such as
# "<0>;;<0><1>", and the numbers are then looked for in rising order.
in_order(patterns, words) if {
	fits := [concat("", [sprintf("<%d>", [at]) | some at, pattern in patterns; regex.match(pattern, word)]) |
		some word in words
	]
	rising := [sprintf("<%d>", [at]) | some at, _ in patterns]
	regex.match(concat(".*;.*", rising), concat(";", fits))
}
