/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/id_table.h"

#include <errno.h>
#include <stdlib.h>

enum {
	FIRST_SLOTS = 64,
	FIRST_ID = 2,
	END_ID = 0xffffff
};

int
id_table_init(struct id_table *table)
{
	*table = (struct id_table){
		.slots = calloc(FIRST_SLOTS, sizeof(*table->slots)),
		.mask = FIRST_SLOTS - 1,
	};
	return table->slots ? 0 : -ENOMEM;
}

void
id_table_free(struct id_table *table)
{
	free(table->slots);
}

/* Ids that differ under a mask also differ under a wider one. */
static int
id_table_grow(struct id_table *table)
{
	const uint32_t mask = table->mask * 2 + 1;
	struct id_slot *slots = calloc((size_t)mask + 1, sizeof(*slots));

	if (!slots)
		return -ENOMEM;
	for (uint32_t i = 0; i <= table->mask; i++)
		if (table->slots[i].object)
			slots[table->slots[i].id & mask] = table->slots[i];
	free(table->slots);
	table->slots = slots;
	table->mask = mask;
	return 0;
}

int
id_table_add(struct id_table *table, void *object)
{
	uint32_t id;

	if (table->count == ID_TABLE_MAX ||
	    (table->count > table->mask / 2 && id_table_grow(table)))
		return -ENOMEM;
	do
		id = FIRST_ID + arc4random_uniform(END_ID - FIRST_ID);
	while (table->slots[id & table->mask].object);
	table->slots[id & table->mask] = (struct id_slot){ id, object };
	table->count++;
	return (int)id;
}

void
id_table_remove(struct id_table *table, uint32_t id)
{
	table->slots[id & table->mask] = (struct id_slot){ 0 };
	table->count--;
}
