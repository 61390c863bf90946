// Stands in for pulumi-language-nodejs, which no package registry serves. It runs a project's program with Pulumi's own library.
const { spawn } = require("node:child_process");
const grpc = require("@grpc/grpc-js");
const { LanguageRuntimeService } = require("@pulumi/pulumi/proto/language_grpc_pb");
const messages = require("@pulumi/pulumi/proto/language_pb");
const { PluginInfo } = require("@pulumi/pulumi/proto/plugin_pb");

const server = new grpc.Server();
server.addService(LanguageRuntimeService, {
  getPluginInfo: (_, done) => done(null, new PluginInfo()),
  getRequiredPackages: (_, done) => done(null, new messages.GetRequiredPackagesResponse()),
  run({ request }, done) {
    const flags = {
      monitor: request.getMonitorAddress(),
      engine: process.argv.at(-1),
      organization: request.getOrganization(),
      project: request.getProject(),
      stack: request.getStack(),
      pwd: request.getPwd(),
    };
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const env = {
      ...process.env,
      PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    };
    const program = [
      require.resolve("@pulumi/pulumi/cmd/run"),
      ...args,
      ...(request.getDryrun() ? ["--dry-run"] : []),
      ".",
    ];
    spawn(process.execPath, program, { env, stdio: ["ignore", "inherit", "inherit"] }).on("exit", (code) =>
      done(
        null,
        new messages.RunResponse().setError(code === 0 ? "" : `The program ended with status ${code}.`),
      ),
    );
  },
});
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_, port) => console.log(port));
