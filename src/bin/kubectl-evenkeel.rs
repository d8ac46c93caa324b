fn main() -> std::process::ExitCode {
    evenkeel::plugin::main()
}
