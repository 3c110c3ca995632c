# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Completion for uroce, uroce-perftest and uroce-nvmf. The words come from their --help.

# _uroce_offer WORDS: those that begin as the current word does.
_uroce_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
	[[ ${COMPREPLY[0]-} != *, ]] || compopt -o nospace
}

# _uroce_options COMMAND...: the options on its usage lines, and at the start of a line.
_uroce_options() {
	"$@" --help 2>/dev/null |
		sed -En -e '1,/^$/p' -e 's/^ +(-[^ ]*( [^ ]+)*).*/\1/p' |
		grep -Eo -- '(^|[[ |])--?[[:alpha:]][[:alnum:]_-]*' | tr -d '[ |' | sort -u
}

# _uroce_argument COMMAND...: a link, an option of COMMAND or a file.
_uroce_argument() {
	if [[ $prev == @(-d|--device|--ib-dev) ]]; then
		_uroce_offer 'af_packet, af_xdp, memif, pci, udp, vdev,'
	elif [[ $cur == -* ]]; then
		_uroce_offer "$(_uroce_options "$@")"
	else
		_filedir
	fi
}

# From the program's name on, its own completion takes over.
_uroce_run() {
	local i

	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} != -- ]] || {
			_command_offset $((i + 1))
			return
		}
	done
	if [[ $cur == -* || $prev == -* ]]; then
		_uroce_argument "$1" run
	else
		mapfile -t COMPREPLY < <(compgen -c -- "$cur")
	fi
}

_uroce() {
	# shellcheck disable=SC2034 # _init_completion sets all four
	local cur prev words cword
	_init_completion || return

	if ((cword == 1)) && [[ $cur == -* ]]; then
		_uroce_argument "$1"
	elif ((cword == 1)); then
		_uroce_offer "$("$1" --help | sed -En '/^Commands/,/^$/s/^  ([a-z]+) .*/\1/p')"
	elif [[ ${words[1]} == run ]]; then
		_uroce_run "$1"
	elif [[ ${words[1]} == @(stat|top|capture) && $cur != -* && $prev != @(-w|--write) ]]; then
		return # a process id or another number
	else
		_uroce_argument "$1" "${words[1]}"
	fi
}

_uroce_perftest() {
	# shellcheck disable=SC2034
	local cur prev words cword help
	_init_completion -s || return

	help=$("$1" --help)
	if [[ $cur == -* || $prev == @(-d|--ib-dev) ]]; then
		_uroce_argument "$1"
	elif [[ ! $help =~ " $prev"(, [^ ]*)?= && ${words[*]:0:cword} != *_@(bw|lat)* ]]; then
		_uroce_offer "$(grep -Eo '\b[a-z]+_(bw|lat)\b' <<<"$help" | sort -u)"
	fi
}

_uroce_nvmf() {
	# shellcheck disable=SC2034
	local cur prev words cword
	_init_completion -s || return

	_uroce_argument "$1"
}

complete -F _uroce uroce
complete -F _uroce_perftest uroce-perftest
complete -F _uroce_nvmf uroce-nvmf
