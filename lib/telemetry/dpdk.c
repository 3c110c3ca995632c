/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands in DPDK's own telemetry, which answers once an EAL has started it. */
#include "telemetry/command.h"

#include <rte_telemetry.h>
#include <rte_version.h>

#if RTE_VERSION < RTE_VERSION_NUM(23, 3, 0, 0)
#define rte_tel_data_add_dict_uint rte_tel_data_add_dict_u64
#endif

struct dpdk_response {
	struct response response;
	struct rte_tel_data *top;
	struct rte_tel_data *current; /* NULL in a group that there was no memory for */
};

static struct dpdk_response *
outer(struct response *response)
{
	return container_of(response, struct dpdk_response, response);
}

static void
set_sentence(struct response *response, const char *text)
{
	rte_tel_data_string(outer(response)->top, text);
}

static void
add_number(struct response *response, const char *name, uint64_t value)
{
	if (outer(response)->current)
		rte_tel_data_add_dict_uint(outer(response)->current, name, value);
}

static void
add_text(struct response *response, const char *name, const char *text)
{
	if (outer(response)->current)
		rte_tel_data_add_dict_string(outer(response)->current, name, text);
}

/* DPDK frees the group when it has written it. */
static void
begin_group(struct response *response, const char *name)
{
	struct rte_tel_data *group = rte_tel_data_alloc();

	if (group) {
		rte_tel_data_start_dict(group);
		rte_tel_data_add_dict_container(outer(response)->top, name, group, false);
	}
	outer(response)->current = group;
}

static void
end_group(struct response *response)
{
	outer(response)->current = outer(response)->top;
}

static int
answer(const char *name, const char *parameters, struct rte_tel_data *data)
{
	struct dpdk_response ours = {
		{ set_sentence, add_number, add_text, begin_group, end_group }, data, data
	};

	rte_tel_data_start_dict(data);
	return command_run(name, parameters, &ours.response) ? 0 : -EINVAL;
}

RTE_INIT(telemetry_register)
{
	for (const struct command *command = commands; command->name; command++)
		rte_telemetry_register_cmd(command->name, answer, command->help);
}
