// Each module looks after one part of the page, and follows `state.js`.

import "./controls.js";
import "./classes.js";
import "./key.js";
import "./folder.js";
import "./strip.js";
import "./tasks.js";
import "./keys.js";
import "./layers.js";
import "./messages.js";
import { deliver } from "./outbox.js";
import { start } from "./session.js";
import { update } from "./state.js";

update();
await start();
deliver();
