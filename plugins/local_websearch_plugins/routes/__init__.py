"""HTTP routes that speak as the services which chat applications can be pointed at."""
