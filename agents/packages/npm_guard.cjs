// Loaded into npm before it starts, so that it fetches from its registry alone and unpacks nothing.
// `--ignore-scripts` is not enough: npm clones, downloads or reads whatever a dependency names by URL or path.
// If a later npm moves these modules, this throws and nothing is fetched.
const fs = require('fs')
const { pipeline } = require('stream/promises')

if (/npm(-cli\.js)?$/.test(process.argv[1])) {
  const fromNpm = require('module').createRequire(fs.realpathSync(process.argv[1]))
  const pacote = fromNpm('pacote')
  const parse = fromNpm('npm-package-arg')
  const { manifest } = pacote
  const { stream } = pacote.tarball

  const isFromRegistry = (name, range) => {
    try {
      return parse.resolve(name, range).registry
    } catch {
      return false
    }
  }

  const resolveFromRegistry = async (spec, options) => {
    if (!parse(spec).registry) throw new Error('threadcrew-url')
    const found = structuredClone(await manifest(spec, options))
    // Bundled packages come inside the tarball. With these fields npm would unpack it to look at them.
    const bundled = [found.bundleDependencies, found.bundledDependencies].find(Array.isArray) ?? []
    for (const field of ['bundleDependencies', 'bundledDependencies', '_hasShrinkwrap', 'workspaces']) {
      delete found[field]
    }
    for (const field of ['optionalDependencies', 'dependencies', 'peerDependencies']) {
      for (const [name, range] of Object.entries(found[field] ?? {})) {
        if (!bundled.includes(name) && isFromRegistry(name, range)) continue
        if (!bundled.includes(name) && field !== 'optionalDependencies') {
          throw new Error(`threadcrew-url ${found.name}`)
        }
        delete found[field][name]
        delete found.dependencies?.[name]
      }
    }
    return found
  }

  pacote.extract = () => Promise.reject(new Error('npm may unpack nothing'))
  if (process.argv[2] === 'cache') {
    // `npm cache add` downloads many tarballs at once and checks their hashes. This keeps each as a file.
    pacote.manifest = async () => ({})
    pacote.tarball.stream = (spec, _handler, options) => {
      const save = tarball => pipeline(tarball, fs.createWriteStream(`${encodeURIComponent(spec)}.tgz`))
      return stream(spec, save, options)
    }
  } else {
    pacote.manifest = resolveFromRegistry
  }
} else {
  throw new Error('This is not npm')
}
