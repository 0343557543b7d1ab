import { render } from "preact";
import { App } from "./app";
import { watchTips } from "./ui/tips";

const root = document.getElementById("app");
if (root) render(<App />, root);
watchTips();
