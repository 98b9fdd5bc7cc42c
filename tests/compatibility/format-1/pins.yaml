# The tools that %%maketool made in this folder. Commit it with your notebooks.
format: 1
tools:
  plurals:
    request: 7107c28a93e1bb59738d83f25446935af4cd387db1902cc29e24ed0040b5cdb4
    tool:
      format: 1
      name: plurals
      version: 2210564f2c59
      key: 724106e38e9be8c36a8b9bc9377f3aa517e6bd7235f4534847bfe25e01e5778e
      created: '2026-12-25T14:10:05.534+00:00'
      author: model
      sandbox: bubblewrap
      options: {}
      spec:
        form: stub
        text: |-
          def plurals(words: list) -> list:
              """The plural of each word.

              >>> plurals(nouns)
              ['mice', 'axes']
              """
        name: plurals
        parameters:
        - {name: words, annotation: list}
        returns: list
        doc: |-
          The plural of each word.

          >>> plurals(nouns)
          ['mice', 'axes']
        examples:
        - {source: plurals(nouns), want: '[''mice'', ''axes'']', raises: ''}
      code: |
        def plurals(words: list) -> list:
            """The plural of each word.

            >>> plurals(nouns)
            ['mice', 'axes']
            """
            import inflection

            return [inflection.pluralize(word) for word in words]
      recipe:
        python: '3.8'
        date: '2020-09-21'
        project: published
        wheels_only: [astropy, h5py, jaxlib, llvmlite, matplotlib, numba, numpy, opencv-python, opencv-python-headless, pandas, pillow, pyarrow, scikit-image, scikit-learn, scipy, statsmodels, tables, tensorflow, tokenizers, torch]
      lock:
        platform: linux-64
        python: 3.8.20
        source: {kind: pypi, location: 'https://packages.example/packages/e1/7e/691d061b7329bc8d54edbf0ec22fbfb2afe61facb681f9aaa9bff7a27d04/inflection-0.5.1.tar.gz', name: inflection, revision: 1a29730d366e996aaacffb2f1f1cb9593dc38e2ddd30c91250c6dde09ea9b417, date: '2020-08-22', version: 0.5.1}
        conda:
        - {name: _openmp_mutex, version: '4.5', url: 'https://packages.example/conda-forge/linux-64/_openmp_mutex-4.5-20_gnu.conda', sha256: 1dd3fffd892081df9726d7eb7e0dea6198962ba775bd88842135a4ddb4deb3c9}
        - {name: bzip2, version: 1.0.8, url: 'https://packages.example/conda-forge/linux-64/bzip2-1.0.8-hda65f42_10.conda', sha256: 1a0d382c515ebf55f8ee1f38c8b81bc95af5c2acc42ad53b66bc5df932032f96}
        - {name: ca-certificates, version: 2026.10.18, url: 'https://packages.example/conda-forge/noarch/ca-certificates-2026.10.18-hbd8a1cb_0.conda', sha256: d65aa0c8990f34e1e86e6b505c8a149fea6cfbfcccef087a77c0bcb0b4fbe159}
        - {name: ld_impl_linux-64, version: 2.46.1, url: 'https://packages.example/conda-forge/linux-64/ld_impl_linux-64-2.46.1-default_hbd61a6d_103.conda', sha256: 901649b1edbe841fd4ee7e2d491a05184ed540eb01cdae506872f344babc1d28}
        - {name: libffi, version: 3.7.0, url: 'https://packages.example/conda-forge/linux-64/libffi-3.7.0-h81df57d_1.conda', sha256: c8c7583ef063bc3c430f1d48298e5ad24f796a35c22ed5b14183325825a61106}
        - {name: libgcc, version: 16.2.0, url: 'https://packages.example/conda-forge/linux-64/libgcc-16.2.0-ha9f2e26_7.conda', sha256: e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea}
        - {name: libgomp, version: 16.2.0, url: 'https://packages.example/conda-forge/linux-64/libgomp-16.2.0-he0feb66_7.conda', sha256: 92a0bb350c7be6a4eedcb4e111c60aefd176018e6b1c009a6e025dbe9bbcd758}
        - {name: liblzma, version: 5.8.3, url: 'https://packages.example/conda-forge/linux-64/liblzma-5.8.3-hb03c661_1.conda', sha256: 9787df8c22a59c9a70d3e5a10db9ad663485e75e9ccc3f09bd092cb7b95e0dab}
        - {name: liblzma-devel, version: 5.8.3, url: 'https://packages.example/conda-forge/linux-64/liblzma-devel-5.8.3-hb03c661_1.conda', sha256: adef6e8b60afb684110b06b5310977c6836e1c923ce3ec199f45c0f000b42f20}
        - {name: libnsl, version: 2.0.1, url: 'https://packages.example/conda-forge/linux-64/libnsl-2.0.1-hb9d3cd8_1.conda', sha256: 927fe72b054277cde6cb82597d0fcf6baf127dcbce2e0a9d8925a68f1265eef5}
        - {name: libsqlite, version: 3.54.1, url: 'https://packages.example/conda-forge/linux-64/libsqlite-3.54.1-h0737f62_100.conda', sha256: 107ba2f9134b45a6fdaf8d2485f432e3a643fdfaf711a325d0c9139b580b3523}
        - {name: libuuid, version: 2.42.4, url: 'https://packages.example/conda-forge/linux-64/libuuid-2.42.4-hcfc3c73_0.conda', sha256: f34b8d1de9a2bf62476d8608057d9b8a918d97444236dc53a47128f2fae79041}
        - {name: libxcrypt, version: 4.4.38, url: 'https://packages.example/conda-forge/linux-64/libxcrypt-4.4.38-h280c20c_0.conda', sha256: f7e9292dd219a6435bbb1223da9586c3e70d66d169c5a92f08db3f2127df04e9}
        - {name: libzlib, version: 1.3.2, url: 'https://packages.example/conda-forge/linux-64/libzlib-1.3.2-h25fd6f3_3.conda', sha256: eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736}
        - {name: ncurses, version: '6.6', url: 'https://packages.example/conda-forge/linux-64/ncurses-6.6-hdb14827_1.conda', sha256: 5d46557214ed184381dafe835b7c94a474a1c3b307a08a250b1ea4779b44ffb3}
        - {name: openssl, version: 3.6.5, url: 'https://packages.example/conda-forge/linux-64/openssl-3.6.5-h781a0a9_0.conda', sha256: 9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c}
        - {name: python, version: 3.8.20, url: 'https://packages.example/conda-forge/linux-64/python-3.8.20-h4a871b0_2_cpython.conda', sha256: 8043dcdb29e1e026d0def1056620d81b24c04f71fd98cc45888c58373b479845}
        - {name: readline, version: '8.3', url: 'https://packages.example/conda-forge/linux-64/readline-8.3-hd6e31c0_1.conda', sha256: 01b3fe073a66e321970d09e04b388708f8cbdca5cdfbfcb7c9eeb470ad10383d}
        - {name: tk, version: 8.6.13, url: 'https://packages.example/conda-forge/linux-64/tk-8.6.13-noxft_h1df4ec4_4.conda', sha256: a1a241d172c1ccab067ba245206dd048bc3c2d1b84504b53c9468e99adfc16a1}
        - {name: xz, version: 5.8.3, url: 'https://packages.example/conda-forge/linux-64/xz-5.8.3-ha02ee65_1.conda', sha256: 547b2392d8f7b76efd4a0970946f6da2a1136ad5fe3dc936af81e02eb7181076}
        - {name: xz-gpl-tools, version: 5.8.3, url: 'https://packages.example/conda-forge/linux-64/xz-gpl-tools-5.8.3-ha02ee65_1.conda', sha256: ed6dbec5e4f0f71e7ac629b90dc4c9fba38d194cc88eab891c29e461b408977a}
        - {name: xz-tools, version: 5.8.3, url: 'https://packages.example/conda-forge/linux-64/xz-tools-5.8.3-hb03c661_1.conda', sha256: c74fa3eddd3ea648456517948f85068d8a07acad7752fd83c7e95b6cebb7114a}
        - {name: zstd, version: 1.5.7, url: 'https://packages.example/conda-forge/linux-64/zstd-1.5.7-hb78ec9c_7.conda', sha256: 47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60}
        pypi:
        - {name: inflection, version: 0.5.1, url: 'https://packages.example/packages/59/91/aa6bde563e0085a02a435aa99b49ef75b0a4b062635e606dab23ce18d720/inflection-0.5.1-py2.py3-none-any.whl', sha256: f38b2b640938a4f35ade69ac3d053042959b62a0f1076a5bbaa1b9526605a8a2}
        - {name: pip, version: 20.2.3, url: 'https://packages.example/packages/4e/5f/528232275f6509b1fff703c9280e58951a81abe24640905de621c9f81839/pip-20.2.3-py2.py3-none-any.whl', sha256: 0f35d63b7245205f4060efe1982f5ea2196aa6e5b26c07669adcf800e2542026}
        - {name: setuptools, version: 50.3.0, url: 'https://packages.example/packages/44/a6/7fb6e8b3f4a6051e72e4e2218889351f0ee484b9ee17e995f5ccff780300/setuptools-50.3.0-py3-none-any.whl', sha256: c77b3920663a435c9450d9d971c48f5a7478fca8881b2cd2564e59f970f03536}
        - {name: wheel, version: 0.35.1, url: 'https://packages.example/packages/a7/00/3df031b3ecd5444d572141321537080b40c1c25e1caa3d86cdd12e5e919c/wheel-0.35.1-py2.py3-none-any.whl', sha256: 497add53525d16c173c2c1c733b8f655510e909ea78cc0e29d374243544b77a2}
        date: '2020-09-21'
        project: published
      usage: {seconds: 23.5, model: scripted, calls: 3, tokens: 3300}
      evidence:
      - {name: examples, status: passed, detail: ''}
      - {name: result, status: passed, detail: ''}
      - {name: files, status: not applicable, detail: ''}
      - {name: repository, status: passed, detail: ''}
      - {name: responds, status: passed, detail: ''}
      - {name: repeatable, status: passed, detail: ''}
      - {name: rebuilt, status: passed, detail: ''}
      - {name: review, status: passed, detail: ''}
