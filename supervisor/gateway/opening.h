/* The stages that find out what the guest speaks, and check the name in a TLS hello that passes through. */
#pragma once

#include "supervisor/gateway/connection.h"

bool opening_begin(struct connection *connection);

/* Refuses the connection unless this TLS server name, which may be empty, is the host's. */
bool opening_check_name(struct connection *connection, const char *name);
